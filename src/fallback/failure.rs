//! How a failure on a data path becomes an MPI error.

use ompi::abi::*;
use ompi::abort::{abort_job, say_before_abort};
use ompi::guard::guarded;
use ompi::stderr::say;
use std::ffi::c_int;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A program that handles MPI errors may meet the same one in every call.
const MOST_REPORTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    Driver(cuda::Error),
    /// So many bytes of host memory were not to be had.
    NoMemory(usize),
    /// Open MPI's list of a datatype's pieces does not add up to that datatype.
    Datatype,
    /// An error of Open MPI's own, to be passed on.
    Mpi(c_int),
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl From<cuda::Error> for Failure {
    fn from(error: cuda::Error) -> Self {
        Self::Driver(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Driver(error) => error.fmt(out),
            Self::NoMemory(bytes) => write!(out, "there is no room for {bytes} bytes on the host"),
            Self::Datatype => out.write_str("Open MPI cannot list the pieces of its datatype"),
            Self::Mpi(code) => write!(out, "Open MPI returned error {code}"),
        }
    }
}

impl Failure {
    /// Whether staging has failed, rather than Open MPI.
    pub fn is_ours(&self) -> bool {
        !matches!(self, Self::Mpi(_))
    }

    /// Prints the cause, which an error class cannot carry, and returns the class.
    pub fn report(self) -> c_int {
        static REPORTS: AtomicUsize = AtomicUsize::new(0);
        let class = match self {
            Self::Mpi(code) => return code,
            Self::NoMemory(_) => OCA_MPI_ERR_NO_MEM,
            Self::Driver(_) | Self::Datatype => OCA_MPI_ERR_OTHER,
        };
        if REPORTS.fetch_add(1, Ordering::Relaxed) < MOST_REPORTS {
            say(&format!("cannot stage a device buffer: {self}."));
        }
        class as c_int
    }
}

/// For a failure that would leave wrong data behind `MPI_SUCCESS`.
pub fn stop_job(what: &str) -> ! {
    say_before_abort(&format!(
        "stopping the job: {what} has failed, and this Open MPI would return success."
    ));
    abort_job()
}

/// Turns one of Open MPI's return codes into a result.
pub fn checked(code: c_int) -> Result {
    match code {
        0 => Ok(()),
        _ => Err(Failure::Mpi(code)),
    }
}

/// Runs work that C has called for, and gives the code to return to it. A panic is an error too.
pub fn to_mpi_code(work: impl FnOnce() -> Result) -> c_int {
    guarded("fallback_call", || work().err().map_or(0, Failure::report))
        .unwrap_or(OCA_MPI_ERR_INTERN as c_int)
}

//! Lets one rank of the user's job report a fatal error, when there is no MPI to agree with.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Read};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::thread;
use std::time::Duration;

use facts::Job;
use verdict::render::{TIME_TO_END_A_JOB, reporting_delay};

use super::place::{Place, local_rank};

/// Together these tell one job from another on a host.
const JOB_NAME: [&str; 4] = [
    "PMIX_NAMESPACE",
    "PMIX_SERVER_TMPDIR",
    "SLURM_JOB_ID",
    "SLURM_STEP_ID",
];

/// Waits until this rank may report, or gives false if another rank of this host has done so.
///
/// Rank 0 goes at once. On each host, the first other rank to get here binds a socket for the rest
/// of its life, and waits for its turn. The others wait for that socket to close.
pub fn wait_for_turn(place: Place) -> bool {
    if let Ok(address) = address() {
        match UnixListener::bind_addr(&address) {
            Ok(claim) => std::mem::forget(claim),
            Err(error) if error.kind() == ErrorKind::AddrInUse && place.rank != 0 => {
                return !closes_within(&address, last_turn(place));
            }
            Err(_) => {}
        }
    }
    let job = job(
        place,
        place.rank.unsigned_abs(),
        local_rank().unsigned_abs(),
    );
    thread::sleep(reporting_delay(&job, place.rank == 0));
    true
}

/// By then every rank that wanted to report has done so, and the job has ended.
pub fn last_turn(place: Place) -> Duration {
    reporting_delay(&job(place, 1, 0), false) + TIME_TO_END_A_JOB * 2
}

fn job(place: Place, rank: u32, local_rank: u32) -> Job {
    Job {
        rank,
        local_rank,
        size: place.size.unwrap_or(0).unsigned_abs(),
        ..Job::default()
    }
}

fn address() -> io::Result<SocketAddr> {
    let mut hasher = DefaultHasher::new();
    (
        rustix::process::getuid().as_raw(),
        JOB_NAME.map(env::var_os),
    )
        .hash(&mut hasher);
    SocketAddr::from_abstract_name(format!("ompi-cuda-info-report-{:016x}", hasher.finish()))
}

fn closes_within(address: &SocketAddr, limit: Duration) -> bool {
    let read = UnixStream::connect_addr(address).and_then(|mut stream| {
        stream.set_read_timeout(Some(limit))?;
        stream.read_exact(&mut [0])
    });
    read.is_err_and(|error| error.kind() != ErrorKind::WouldBlock)
}

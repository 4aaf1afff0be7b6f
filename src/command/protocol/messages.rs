//! What the command and its ranks say to each other, as one JSON value a line.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};
use verdict::{Finding, MemoryKind};

use crate::protocol::Application;
use crate::protocol::Observation;
use crate::protocol::{Bandwidth, FallbackSpeed};

pub const COMPONENT_PATH: &str = "OMPI_MCA_mca_base_component_path";

/// Sent to each rank when it connects.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub library: OsString,
    pub application: Application,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Only send [`COMPONENT_PATH`] if it is set, and start no MPI.
    ComponentPath,
    /// Only send the observation.
    Observe,
    /// Run these entries of the table of checks, with files in `scratch`.
    Verify {
        checks: Vec<usize>,
        /// Those whose control would only end the job again.
        failing_on_host: Vec<usize>,
        scratch: OsString,
    },
    /// Time transfers; those straight from the device only if `direct`.
    Bandwidth { direct: bool },
    /// Time the fallback; against Open MPI's CUDA support only if `datatypes_work`.
    FallbackSpeed { datatypes_work: bool },
}

/// One run of a check. Later steps compare greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Step {
    pub check: usize,
    /// The size of a block.
    pub bytes: usize,
    /// False in the control, which runs first and has all buffers in host memory.
    pub on_device: bool,
    /// Whether the check is known to fail on host memory.
    pub fails_on_host: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    /// The rank cannot do its task at all.
    Refused(String),
    ComponentPath(OsString),
    /// A PML has been selected, and these are the problems so far. `MPI_Init` may never return.
    Selected(Vec<Finding>),
    /// What the rank has seen of its MPI. A later one is more complete.
    Observed(Box<Observation>),
    /// The same, when `MPI_Init` is about to abort.
    Aborting(Box<Observation>),
    /// MPI is up, but there is no device memory to try it on.
    NoDevice(String),
    /// Only this many ranks have a GPU, which is in exclusive-process mode. The others use host memory.
    FewGpus(usize),
    /// The driver gives no memory of this kind, for this reason.
    NoMemory(MemoryKind, String),
    Trying(Step),
    /// The rank's current check has failed, in a way that lets the job go on.
    Failed(String),
    /// It has failed with an error, after which the rank cannot go on.
    Errored(String),
    /// The library lacks the function of this check.
    Absent(usize),
    /// Host code has read or written the device buffer in the rank's current check.
    Touched,
    /// Every rank has passed this check at every size.
    Passed(usize),
    /// The rank starts one of the timings.
    Timing,
    Timed(Bandwidth),
    /// The speed of the fallback, or why it cannot be timed.
    FallbackTimed(Result<FallbackSpeed, String>),
    /// The rank has ended on this signal.
    Crashed(i32),
    /// The rank has finished its task.
    Done,
}

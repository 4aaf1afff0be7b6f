//! What the ranks of a job write down for `ompi-cuda-info run`.
//!
//! A run has a private folder. Each host has one file there, to which its ranks append a [`Record`]
//! on a line of JSON whenever something happens. Each distinct outcome has one more, a [`Sample`].

#![forbid(unsafe_code)]

use facts::Facts;
use serde::{Deserialize, Serialize};
use verdict::calls::Call;
use verdict::{Answer, Class, Code, MemoryKind, Verdict};

/// Names the run's folder. With this prefix, `mpirun` passes it on to other hosts.
pub const FOLDER_VARIABLE: &str = "OMPI_MCA_cuda_aware_run_folder";

/// How the name of a host's file begins.
pub const HOST_PREFIX: &str = "host-";

pub fn sample_name(sample: u64) -> String {
    format!("sample-{sample:016x}")
}

/// How the plugin hands its results to the recorder.
pub type VerdictListener = fn(Stage, &Facts, &Verdict);

/// How the fallback tells the recorder of each distinct call, before it is made.
pub type CallListener = fn(DeviceCall);

/// How far a rank has come in starting MPI.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    /// A PML has won. The rest of start-up may yet fail or hang.
    Selected,
    /// Open MPI is about to abort.
    Failed,
    Started,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// One launch line may start several jobs.
    pub job: String,
    pub rank: u32,
    pub event: Event,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    Verdict(Progress),
    /// The first time that the rank has done this.
    DeviceCall(DeviceCall),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Progress {
    pub stage: Stage,
    pub host: String,
    pub job_size: u32,
    /// Equal for the ranks of a host that see the same GPUs.
    pub visible_gpus: u64,
    /// Since 1970.
    pub milliseconds: u64,
    pub sample: u64,
}

/// An MPI function that got a device buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DeviceCall {
    pub call: Call,
    pub memory: MemoryKind,
    /// Whether Open MPI can take it by itself, with the arguments that it had.
    pub native: Answer,
    /// The class that those arguments put it in.
    pub class: Class,
    /// Why its answer is worse than that of its class.
    pub exception: Option<Code>,
}

/// All that one rank has seen, which stands for every rank with the same verdict and libraries.
#[derive(Serialize, Deserialize)]
pub struct Sample {
    pub facts: Facts,
    pub libraries: Libraries,
}

/// The paths from which they were loaded.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Libraries {
    pub mpi: Option<String>,
    pub ucp: Option<String>,
}

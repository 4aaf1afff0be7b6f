//! The harness: real Open MPI jobs on a make-believe GPU node, each with its own home folder.
//!
//! ```ignore
//! let Some(job) = Job::new(CONDA_5, "opal_cuda_support=1 +two-devices") else { return };
//! assert_eq!(job.probe().variable("p2p"), "yes");
//! let report = job.command(&["--json"]).json();
//! let output = job.mpirun(job.compile("tests/programs/mine.c", &[]), &["argument"]).expect_success();
//! ```
//!
//! [`Settings`] has the notation of the settings string.

mod builds;
mod cache;
pub mod cases;
mod cluster;
mod driver;
pub mod hosts;
mod job;
pub mod layouts;
mod libraries;
mod output;
mod paths;
mod probe;
mod script;
mod settings;
mod skip;
pub mod steps;
mod transfers;

pub use builds::{Build, CONDA_4, CONDA_5, DEBIAN, fetched};
pub use cluster::Cluster;
pub use driver::{DriverCall, has_gpu_node, has_real_gpu, simulated};
pub use job::Job;
pub use libraries::{fallback, plugin};
pub use output::Output;
pub use paths::{command, root};
pub use probe::Probe;
pub use script::write_script;
pub use settings::Settings;
pub use skip::{say, skip};
pub use transfers::{Measured, Transfers};

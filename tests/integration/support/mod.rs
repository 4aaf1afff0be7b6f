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

mod build;
mod cache;
mod cluster;
mod driver;
mod job;
mod output;
mod probe;
mod settings;

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

pub use build::{Build, CONDA_4, CONDA_5, DEBIAN, fetched};
pub use cluster::Cluster;
pub use driver::{DriverCall, has_real_gpu};
pub use job::Job;
pub use output::Output;
pub use probe::Probe;
pub use settings::Settings;

/// The top of the checkout. Read at run time, so that the tests can be moved to another machine.
pub fn root() -> PathBuf {
    env::var_os("CARGO_MANIFEST_DIR").map_or(env!("CARGO_MANIFEST_DIR").into(), PathBuf::from)
}

/// Cargo's output folder for the profile that these tests were built with.
fn profile_folder() -> PathBuf {
    let tests = env::current_exe().unwrap();
    tests.ancestors().nth(2).unwrap().to_owned()
}

/// The freshly built plugin.
pub fn plugin() -> PathBuf {
    profile_folder().join("deps/libmca_hook_cuda_aware.so")
}

/// The freshly built `ompi-cuda-info`.
pub fn command() -> PathBuf {
    profile_folder().join("ompi-cuda-info")
}

/// Gives up a test for want of something that CI installs; with `CI=true` that is a failure.
pub fn skip<T>(missing: &str) -> Option<T> {
    let under_ci = env::var("CI").is_ok_and(|value| value == "true");
    assert!(!under_ci, "CI may not skip a test: {missing}");
    say(&format!("skipped: {missing}"));
    None
}

/// Prints a line even when the test passes; `eprintln!` would be captured.
pub fn say(line: &str) {
    io::stderr()
        .write_all(format!("{line}\n").as_bytes())
        .unwrap();
}

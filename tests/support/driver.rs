//! The CUDA driver under the jobs: the machine's own where it has a GPU, else the simulated one.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{cache, root};

pub fn has_real_gpu() -> bool {
    Path::new("/dev/nvidiactl").exists()
}

/// The folder holding that variant of the simulated driver; see `tests/sim-driver/build`.
pub fn simulated(variant: &str) -> PathBuf {
    let sources = root().join("tests/sim-driver");
    cache::compiled(&cache::files_in(&sources), variant, |folder| {
        let mut build = Command::new(sources.join("build"));
        build.arg(folder).arg(variant);
        build
    })
}

/// A call of `cuInit`, or of a function that creates a context, as the simulated driver logged it.
#[derive(Debug, PartialEq)]
pub struct DriverCall {
    pub function: String,
    /// File name of the library or program that called.
    pub caller: String,
}

impl DriverCall {
    pub(crate) fn parse(line: &str) -> Self {
        let (function, caller) = line.split_once(' ').unwrap();
        Self {
            function: function.into(),
            caller: caller.into(),
        }
    }
}

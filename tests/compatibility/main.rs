//! The tests of `tests/long`, one module for each part.

mod fallback;
mod mpi4py;
mod ranks;
mod reframe;
mod releases;
mod run;
mod slurm;

use std::path::PathBuf;
use std::process::Command;

use support::{DEBIAN, Job, fetched, root};

/// Runs `tests/scripts/fetch-builds NAME`. What cannot be had fails the test: no result may rest on a skip.
fn fetch(name: &str) -> PathBuf {
    Command::new(root().join("tests/scripts/fetch-builds"))
        .arg(name)
        .status()
        .unwrap();
    fetched(name).unwrap_or_else(|| panic!("{name} cannot be had"))
}

/// As [`Job::new`], but fetches the build, and never skips.
fn job(build: &str, settings: &str) -> Job {
    if build != DEBIAN {
        fetch(build);
    }
    Job::new(build, settings).unwrap_or_else(|| panic!("{build} {settings} cannot run here"))
}

//! Finds and prepares an installation's programs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The program of this name beside the file that `mpirun` leads to, or else beside `mpirun`.
pub fn beside(mpirun: &Path, name: &str) -> Option<PathBuf> {
    let places = mpirun.canonicalize().into_iter().chain([mpirun.into()]);
    places
        .map(|place| place.with_file_name(name))
        .find(|program| program.exists())
}

pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.envs(missing_home()).stdin(Stdio::null());
    command
}

/// A value for `HOME` where it is not set, as under a health checker. Open MPI fails without one.
pub fn missing_home() -> Option<(&'static str, &'static str)> {
    env::var_os("HOME").is_none().then_some(("HOME", "/"))
}

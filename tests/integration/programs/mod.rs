//! What programs use: the header, the preload library and the examples.

mod build_systems;
mod examples;
mod header;
mod preload;
mod sites;

use std::path::PathBuf;
use std::process::Command;

use support::{root, skip};

const WORKING: &str = "opal_cuda_support=1";
/// `MPIX_Query_cuda_support()` says yes, and sends crash.
const BLIND_UCX: &str = "opal_cuda_support=1 +ucx UCX_TLS=sm,self,tcp";

/// The path of a file in `docs/examples`, quoted for a shell.
fn example(file: &str) -> String {
    let path = root().join("docs/examples").join(file);
    shlex::try_quote(path.to_str().unwrap()).unwrap().into()
}

/// Skips the test unless that program is on `PATH`.
fn needs(program: &str) -> Option<()> {
    match Command::new(program).arg("--version").output() {
        Ok(_) => Some(()),
        Err(_) => skip(&format!("no {program}")),
    }
}

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.current_dir(root()).output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{complaints}");
    String::from_utf8(output.stdout).unwrap()
}

fn mpich() -> Option<PathBuf> {
    let mpicc = PathBuf::from("/usr/bin/mpicc.mpich");
    if mpicc.exists() {
        Some(mpicc)
    } else {
        skip("no mpich and libmpich-dev packages")
    }
}

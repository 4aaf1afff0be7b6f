//! What programs use: the header, the preload library and the examples.

mod examples;
mod header;
mod preload;
mod slurm;

use std::path::PathBuf;
use std::process::Command;

use support::{root, skip};

const WORKING: &str = "opal_cuda_support=1";
/// `MPIX_Query_cuda_support()` says yes, and sends crash.
const BLIND_UCX: &str = "opal_cuda_support=1 +ucx UCX_TLS=sm,self,tcp";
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

//! The libraries that the freshly built command carries, which are those that users get.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::{cache, command};

fn carried(name: &str) -> PathBuf {
    let built = fs::metadata(command()).unwrap().modified().unwrap();
    let unpacked = cache::compiled(&[], ("unpack", built), |folder| {
        let mut unpack = Command::new(command());
        unpack.arg("unpack").arg(folder);
        unpack
    });
    unpacked.join("lib/openmpi").join(name)
}

pub fn plugin() -> PathBuf {
    carried("mca_hook_cuda_aware.so")
}

pub fn fallback() -> PathBuf {
    carried("libompi_cuda_aware_fallback.so")
}

//! NVIDIA's kernel module, as `/proc/driver/nvidia` shows it.
//!
//! A failed `cuInit` leaves no trace in the driver, and the plugin may not call it. These files
//! tell of its two commonest failures beforehand.

use crate::{image, nodes};
use facts::{KernelModule, ListedGpu, Mismatch, driver_branch};
use std::fs;
use std::path::PathBuf;

/// `library` is the path of the loaded libcuda, and `visible` the value of `CUDA_VISIBLE_DEVICES`.
pub fn look(library: &str, visible: &str) -> KernelModule {
    let mismatch = mismatch(library);
    let needs_gpus = mismatch.is_some() || visible.contains("GPU-");
    KernelModule {
        mismatch,
        gpus: if needs_gpus { gpus() } else { Vec::new() },
        has_mig_instances: visible.contains("MIG-").then(has_mig_instances).flatten(),
    }
}

fn mismatch(path: &str) -> Option<Mismatch> {
    let banner = fs::read_to_string("/proc/driver/nvidia/version").ok()?;
    let module = release_in(&banner)?;
    // NVIDIA installs libcuda.so.1 as a link to a file that is named after the release.
    let file = fs::canonicalize(path).ok()?;
    let library = file.file_name()?.to_str()?.strip_prefix("libcuda.so.")?;
    driver_branch(library).filter(|_| library != module)?;
    let inside = loader::Library::loaded("libcuda.so")?.symbol(c"cuInit")?;
    Some(Mismatch {
        library: library.into(),
        module: module.into(),
        supported_branches: image::supported_branches(inside.as_ptr()),
    })
}

/// The open and the proprietary module word their first line differently.
fn release_in(banner: &str) -> Option<&str> {
    let mut words = banner.lines().next()?.split(' ');
    words.find(|word| driver_branch(word).is_some())
}

fn entries(folder: PathBuf) -> Option<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).ok()?;
    Some(entries.flatten().map(|entry| entry.path()).collect())
}

fn gpus() -> Vec<ListedGpu> {
    let folders = entries("/proc/driver/nvidia/gpus".into()).unwrap_or_default();
    let read = |folder: &PathBuf| fs::read_to_string(folder.join("information"));
    folders
        .iter()
        .map(|folder| describe(&read(folder).unwrap_or_default()))
        .collect()
}

fn describe(information: &str) -> ListedGpu {
    let field = |name: &str| {
        let mut lines = information.lines();
        lines.find_map(|line| Some(line.strip_prefix(name)?.trim()))
    };
    ListedGpu {
        model: field("Model:").unwrap_or_default().into(),
        // The module prints question marks for a GPU that it has not started.
        uuid: field("GPU UUID:")
            .filter(|uuid| !uuid.contains('?'))
            .map(String::from),
        usable: field("Device Minor:").is_none_or(|minor| nodes::may_use_gpu(minor) == Some(true)),
    }
}

/// The module lists each instance as `capabilities/gpuN/mig/giM`, but not its UUID.
fn has_mig_instances() -> Option<bool> {
    let gpus = entries("/proc/driver/nvidia/capabilities".into())?;
    let has_some = |gpu: &PathBuf| entries(gpu.join("mig")).is_some_and(|all| !all.is_empty());
    Some(gpus.iter().any(has_some))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_modules_give_their_release() {
        for (banner, release) in [
            (
                "NVRM version: NVIDIA UNIX x86_64 Kernel Module  440.82  Wed Apr  1 20:04:33 UTC 2020",
                Some("440.82"),
            ),
            (
                "NVRM version: NVIDIA UNIX Open Kernel Module for aarch64  575.57.08  Release Build",
                Some("575.57.08"),
            ),
            ("NVRM version:\nGCC version:  gcc version 112.2.0", None),
        ] {
            assert_eq!(release_in(banner), release);
        }
    }

    #[test]
    fn a_gpu_that_has_not_started_has_no_uuid() {
        let gpu = describe("Model: \t\t Tesla T4\nGPU UUID: \t GPU-????????-????\n");
        assert_eq!((gpu.model.as_str(), gpu.uuid), ("Tesla T4", None));
        let gpu = describe("GPU UUID: \t GPU-e3f822b9-8c5f\n");
        assert_eq!(gpu.uuid.as_deref(), Some("GPU-e3f822b9-8c5f"));
    }
}

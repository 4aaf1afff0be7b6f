//! Whether this process may use a GPU, judged without waking one.

use facts::Nodes;
use std::ffi::CString;
use std::fmt::Display;
use std::io::{Error, ErrorKind};
use std::path::Path;

/// `/dev/nvidiaN` is tried for each N below this, to spare a directory scan.
const MOST_GPUS: u32 = 32;

const JETSON: [&str; 2] = ["/dev/nvgpu/igpu0/ctrl", "/dev/nvhost-ctrl-gpu"];

/// `None` if there is no such node. `access` heeds Slurm's device cgroups as `open` does, and
/// unlike `open` it does not start the GPU.
fn usable(path: &str) -> Option<bool> {
    let path = CString::new(path).ok()?;
    // SAFETY: the path is terminated.
    match unsafe { libc::access(path.as_ptr(), libc::R_OK | libc::W_OK) } {
        0 => Some(true),
        _ => (Error::last_os_error().kind() != ErrorKind::NotFound).then_some(false),
    }
}

/// As [`usable`], for the GPU with that minor device number.
pub fn may_use_gpu(minor: impl Display) -> Option<bool> {
    usable(&format!("/dev/nvidia{minor}"))
}

fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

pub fn look() -> Nodes {
    let gpus: Vec<bool> = (0..MOST_GPUS).filter_map(may_use_gpu).collect();
    let count = gpus.iter().filter(|usable| **usable).count() as u32;
    // libcuda runs this set-uid helper to create the device files that it does not find.
    let can_create = || exists("/usr/bin/nvidia-modprobe");
    if count > 0 {
        let shared = ["/dev/nvidiactl", "/dev/nvidia-uvm"].map(usable);
        return if shared.contains(&Some(false)) {
            Nodes::Denied
        } else if shared.contains(&None) && !can_create() {
            Nodes::Incomplete
        } else {
            Nodes::Usable(count)
        };
    }
    let wsl = usable("/dev/dxg") == Some(true);
    if (wsl && wsl_has_nvidia_driver()) || JETSON.iter().any(|node| usable(node) == Some(true)) {
        Nodes::Shared
    } else if wsl {
        Nodes::AnyVendor
    } else if !gpus.is_empty() {
        Nodes::Denied
    } else if exists("/proc/driver/nvidia/gpus") && can_create() {
        Nodes::OnDemand
    } else if exists("/dev/kfd") {
        Nodes::Amd
    } else {
        Nodes::None
    }
}

/// WSL puts libcuda in `/usr/lib/wsl/lib`. A container has it elsewhere, but also gets the part
/// that it loads from the Windows driver store.
fn wsl_has_nvidia_driver() -> bool {
    let in_store = || {
        let store = std::fs::read_dir("/usr/lib/wsl/drivers");
        let mut drivers = store.into_iter().flatten().flatten();
        drivers.any(|driver| {
            // The store of a whole Windows has hundreds of folders, on a slow file system.
            driver.file_name().as_encoded_bytes().starts_with(b"nv")
                && driver.path().join("libcuda.so.1.1").exists()
        })
    };
    exists("/usr/lib/wsl/lib/libcuda.so.1") || in_store()
}

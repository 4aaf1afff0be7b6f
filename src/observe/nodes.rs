//! Whether this process may use a GPU, judged without waking one.

use facts::Nodes;
use std::ffi::CString;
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

pub fn look() -> Nodes {
    let exists = |path: &str| Path::new(path).exists();
    let gpus: Vec<bool> = (0..MOST_GPUS)
        .filter_map(|minor| usable(&format!("/dev/nvidia{minor}")))
        .collect();
    let count = gpus.iter().filter(|usable| **usable).count() as u32;
    // WSL's node stands for any vendor's GPU; the library is there only with NVIDIA's.
    let wsl = || usable("/dev/dxg") == Some(true) && exists("/usr/lib/wsl/lib/libcuda.so.1");
    if count > 0 && usable("/dev/nvidiactl") != Some(false) {
        Nodes::Usable(count)
    } else if wsl() || JETSON.iter().any(|node| usable(node) == Some(true)) {
        Nodes::Shared
    } else if !gpus.is_empty() {
        Nodes::Denied
    } else if exists("/proc/driver/nvidia/gpus") && exists("/usr/bin/nvidia-modprobe") {
        Nodes::OnDemand
    } else {
        Nodes::None
    }
}

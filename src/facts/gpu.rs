//! The driver and the devices.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gpu {
    pub driver: Driver,
    pub nodes: Nodes,
    /// Whether a CUDA context was current when MPI started.
    pub context_at_init: bool,
    /// PCI addresses of NVIDIA GPUs, when the kernel module is not loaded. Only the command looks.
    pub without_kernel_module: Vec<String>,
}

/// `libcuda.so.1`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Driver {
    /// The loader does not find a usable file; this is its message.
    Absent(String),
    /// The loader would find it, but nothing has loaded it.
    NotLoaded,
    Loaded {
        path: String,
        state: DriverState,
        /// The newest CUDA that it supports, as 1000 × major + 10 × minor.
        version: Option<i32>,
        /// Functions that Open MPI calls and that it lacks.
        missing: Vec<String>,
    },
}

impl Default for Driver {
    fn default() -> Self {
        Self::Absent(String::new())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DriverState {
    /// The toolkit's link-time stand-in.
    Stub,
    Uninitialised,
    /// Initialised, with this many visible devices.
    Devices(u32),
    /// Initialisation failed with this `CUresult`.
    Failed(i32),
}

/// What the device files say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Nodes {
    #[default]
    None,
    /// There are some, but this process may use none.
    Denied,
    /// None yet, but the driver can create them when it is initialised.
    OnDemand,
    Usable(u32),
    /// One node stands for all GPUs (WSL, Jetson).
    Shared,
}

//! The driver and the devices.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gpu {
    pub driver: Driver,
    pub nodes: Nodes,
    /// Read only while the driver is loaded but not initialised, and so cannot answer for itself.
    pub kernel_module: KernelModule,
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
    Failed(InitFailure),
}

/// How `cuInit` failed. It displays as its code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct InitFailure {
    /// The `CUresult`, for people to look up.
    pub code: i32,
    pub cause: InitCause,
}

impl fmt::Display for InitFailure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.code.fmt(out)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum InitCause {
    /// `CUDA_VISIBLE_DEVICES` names a GPU twice.
    RepeatedDevice,
    /// The library cannot run on this kernel module.
    VersionMismatch,
    /// The library is newer than the kernel module, which this GPU does not allow.
    NoForwardCompatibility,
    /// An NVSwitch system is waiting for its fabric manager.
    NoFabricManager,
    Other,
}

/// What `/proc/driver/nvidia` says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelModule {
    /// `None` if libcuda is of the same release, or if either release cannot be read.
    pub mismatch: Option<Mismatch>,
    /// Read only after a mismatch, or if `CUDA_VISIBLE_DEVICES` names a UUID.
    pub gpus: Vec<ListedGpu>,
    /// Whether any MIG instance exists. Read only if `CUDA_VISIBLE_DEVICES` names one.
    pub has_mig_instances: Option<bool>,
}

/// The releases of libcuda and of the kernel module, such as `575.57.08`, where they differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    pub library: String,
    pub module: String,
    /// The branches of kernel module, such as 535, on which the library declares that it can run.
    /// Empty for a library too old to declare them.
    pub supported_branches: Vec<u32>,
}

/// The branch of a release of the driver: 575 for `575.57.08`. NVIDIA's start above 100, so the
/// `libcuda.so.1.1` of WSL and Jetson has none.
pub fn driver_branch(release: &str) -> Option<u32> {
    let branch = release.split_once('.')?.0.parse().ok()?;
    (branch >= 100).then_some(branch)
}

/// A GPU as the kernel module lists it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListedGpu {
    pub model: String,
    /// `GPU-` and the UUID. `None` while the module has not started this GPU and so does not know it.
    pub uuid: Option<String>,
    /// Whether this process may open its device file.
    pub usable: bool,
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
    /// A GPU's is usable, but `/dev/nvidia-uvm` or `/dev/nvidiactl` is absent, and so is the
    /// helper that would create it.
    Incomplete,
    /// WSL's `/dev/dxg`, which stands for any vendor's GPU, with no sign of NVIDIA's driver.
    AnyVendor,
    /// None of NVIDIA's, but AMD's `/dev/kfd`.
    Amd,
    /// One node stands for all GPUs (WSL, Jetson).
    Shared,
}

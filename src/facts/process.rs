//! What was seen in one process, as plain values.

use crate::fallback::Fallback;
use crate::gpu::Gpu;
use crate::quirk::Quirk;
use crate::setting::{Setting, Source};
use crate::transport::{Btl, Candidate, Libfabric, Mtl, Ucc, Ucx, UcxContext};
use crate::version::Version;
use serde::{Deserialize, Serialize};

/// Our maps are short, and a map on a vector makes the plugin 15 kB smaller than the standard ones.
pub type Map<K, V> = vecmap::VecMap<K, V>;

/// Everything that a verdict depends on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// How the MPI library names itself, such as `Open MPI v5.0.10`.
    pub library: String,
    /// `None` when we cannot vouch for the library's version or layout; nothing else is then seen.
    pub version: Option<Version>,
    pub job: Job,
    pub gpu: Gpu,
    pub cuda_support: CudaSupport,
    /// MCA parameters under their own names, and environment variables under theirs.
    pub settings: Map<String, Setting>,
    /// Every PML that was loaded, and the well-known ones that were not.
    pub candidates: Vec<Candidate>,
    /// The PML that carries the messages. `None` when selection failed.
    pub winner: Option<String>,
    /// Present when pml/ucx was loaded, whether or not it won.
    pub ucx: Option<Ucx>,
    /// The BTLs that opened, of which some may have declined to start.
    pub opened_btls: Vec<String>,
    pub btls: Vec<Btl>,
    /// The single-copy mechanism of btl/sm, such as `cma` or `xpmem` (5 and later). Not read where
    /// btl/smcuda outranks it.
    pub smsc: Option<String>,
    /// Whether exclusive-process mode has kept the command's ranks from all making a context before
    /// `MPI_Init`, so that none has. No device data then moves between ranks that share a GPU.
    pub gpus_too_few: bool,
    pub cuda_ipc: CudaIpc,
    /// Present when pml/cm won.
    pub mtl: Option<Mtl>,
    /// Present when mtl/ofi or btl/ofi hands device pointers to libfabric.
    pub libfabric: Option<Libfabric>,
    /// Present once coll/ucc has initialised UCC.
    pub ucc: Option<Ucc>,
    pub coll: Vec<Component>,
    pub osc: Vec<Component>,
    #[serde(default)]
    pub fallback: Fallback,
    /// Why a library does not load, by its path. Only a disposable process may find out.
    pub load_errors: Map<String, String>,
}

impl Facts {
    /// The setting of that name; an absent one reads as empty and default.
    pub fn setting(&self, name: &str) -> Setting {
        let absent = || Setting::new(name, "", Source::Default);
        self.settings.get(name).cloned().unwrap_or_else(absent)
    }

    pub fn candidate(&self, name: &str) -> Option<&Candidate> {
        self.candidates.iter().find(|pml| pml.name == name)
    }

    pub fn btl(&self, name: &str) -> Option<&Btl> {
        self.btls.iter().find(|btl| btl.name == name)
    }

    pub fn won(&self, pml: &str) -> bool {
        self.winner.as_deref() == Some(pml)
    }

    /// Whether this release of Open MPI behaves in that way.
    pub fn has(&self, quirk: Quirk) -> bool {
        self.version.is_some_and(|version| quirk.is_in(version))
    }

    pub fn ucx_context(&self) -> Option<&UcxContext> {
        self.ucx.as_ref()?.context.as_ref()
    }
}

/// This process's place in its job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub host: String,
    pub rank: u32,
    pub size: u32,
    pub local_rank: u32,
    /// Ranks on this host, this one included.
    pub local_size: u32,
    pub thread_multiple: bool,
}

impl Job {
    pub fn shares_host(&self) -> bool {
        self.local_size > 1
    }

    pub fn spans_hosts(&self) -> bool {
        self.size > self.local_size
    }
}

/// Open MPI's own CUDA support: the code that tells device pointers from host pointers and copies
/// through the driver.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CudaSupport {
    pub built: bool,
    /// `opal_cuda_support` as it was set.
    pub requested: bool,
    /// `opal_cuda_support` now: 4.x clears it when libcuda does not load.
    pub enabled: bool,
    /// The selected accelerator component (5 and later).
    pub accelerator: Option<String>,
    /// Where accelerator/cuda is installed, looked up only when it was not selected.
    pub accelerator_file: Option<String>,
    /// 4.x: whether a transport has started it. `None` where the build does not show that.
    pub started: Option<bool>,
    /// Driver functions that this build calls and that the driver lacks.
    pub missing_functions: Vec<String>,
    /// Whether it asks the driver about memory from pools and from `cuMemMap`, which belongs to no
    /// context. That takes 4.1.7 or 5.0.6, built against CUDA 12.2 or later.
    pub knows_pools: bool,
    /// What is wrong with the rcache components of btl/smcuda, if that has started.
    pub ipc_faults: Vec<IpcFault>,
}

/// What came of opening another rank's CUDA IPC handle on this host. Only the command tries.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum CudaIpc {
    #[default]
    NotTried,
    Works,
    /// A rank could not get a handle for its own buffer. This is the driver's error.
    ExportFails(String),
    /// A rank could not open another's handle.
    OpenFails(String),
}

impl CudaIpc {
    pub fn error(&self) -> Option<&str> {
        match self {
            Self::NotTried | Self::Works => None,
            Self::ExportFails(error) | Self::OpenFails(error) => Some(error),
        }
    }
}

/// The rcache component that exports CUDA IPC handles.
pub const IPC_EXPORTER: &str = "gpusm";
/// The rcache component that opens another rank's CUDA IPC handles.
pub const IPC_IMPORTER: &str = "rgpusm";

/// One of the two rcache components of CUDA IPC cannot do its work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IpcFault {
    pub component: String,
    pub cause: IpcCause,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum IpcCause {
    /// It is not loaded. This is its file, if it is installed.
    NotLoaded(Option<String>),
    /// It is loaded, and calls these functions that the driver lacks.
    MissingFunctions(Vec<String>),
}

/// A coll or osc component that is still in the running.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Component {
    pub name: String,
    pub priority: Option<i32>,
    /// False where the component has an `enable` parameter and that is off.
    pub enabled: bool,
}

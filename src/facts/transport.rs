//! PML selection, and what lies under each candidate.

use crate::Version;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub name: String,
    pub outcome: Outcome,
}

impl Candidate {
    pub fn bid(&self) -> Option<i32> {
        match self.outcome {
            Outcome::Offered(priority) => Some(priority),
            _ => None,
        }
    }
}

/// How far a PML got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// The `pml` parameter leaves it out.
    Excluded,
    NotBuilt,
    /// This file is installed but did not load.
    LoadFailed(String),
    OpenFailed,
    /// It opened, but selection does not ask it.
    NotAsked,
    Declined,
    Offered(i32),
}

/// Where UCX did not start, the key among the settings of a line of `ucx.conf` that may be why.
pub const DOUBTFUL_UCX_LINE: &str = "ucx.conf";

/// The UCX libraries in this process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ucx {
    /// The path of libucp.
    pub library: String,
    pub version: Version,
    /// `None` before UCX 1.11, which cannot be asked.
    pub multi_threaded: Option<bool>,
    /// `None` when pml/ucx has no context.
    pub context: Option<UcxContext>,
}

impl fmt::Display for Ucx {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "UCX {} ({})", self.version, self.library)
    }
}

/// pml/ucx's context, as it was during selection.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UcxContext {
    /// Whether it knows CUDA memory. `None` before UCX 1.10, which cannot be asked.
    pub cuda_memory: Option<bool>,
    pub transports: Vec<String>,
    pub matched: UcxMatch,
    pub cuda_module_loaded: bool,
    /// Whether cuda_ipc would ask for a legacy handle for memory from `cuMemMap`, as it does from 1.18
    /// on when built against CUDA before 12.3.
    pub offers_vmm_to_legacy_ipc: bool,
    /// libuct_cuda, where it is installed but not loaded.
    pub cuda_module_file: Option<String>,
    /// Whether EasyBuild installed this UCX. Looked up only when the CUDA module is not loaded.
    pub from_easybuild: bool,
    /// Whether pointers are classified by a cache that hooks in the allocator must fill.
    pub uses_cache: bool,
    /// Whether those hooks, libucm_cuda, are loaded. `None` when UCX has not tried yet.
    pub cache_hooks_loaded: Option<bool>,
    /// libucm_cuda, where it is installed but not loaded.
    pub cache_hooks_file: Option<String>,
}

impl UcxContext {
    pub fn has(&self, transport: &str) -> bool {
        self.transports.iter().any(|name| name == transport)
    }
}

/// How a context meets Open MPI's lists `pml_ucx_tls` and `pml_ucx_devices`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum UcxMatch {
    Nothing,
    TransportOnly,
    /// Also in releases that have no such lists.
    #[default]
    Device,
}

/// A BTL that started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Btl {
    pub name: String,
    /// Among BTLs that reach a peer, only the most exclusive are used.
    pub exclusivity: u32,
    /// False for one that only puts and gets, as btl/ofi by default.
    pub sends: bool,
    pub device_rdma: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mtl {
    pub name: String,
    /// It hands contiguous pointers to its library without looking at them.
    pub unclassified: bool,
    /// Its provider offers `FI_HMEM`, so Open MPI hands it device pointers and does not copy them
    /// through the host (5 and later). [`Libfabric::cuda`] tells whether it can use them.
    pub direct: bool,
    /// The host has an AWS Elastic Fabric Adapter.
    pub efa: bool,
}

/// The libfabric under an mtl/ofi or btl/ofi that hands it device pointers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Libfabric {
    /// The path of libfabric.
    pub library: String,
    pub cuda: LibfabricCuda,
}

/// How far libfabric's CUDA support got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum LibfabricCuda {
    /// It was not built in, or `FI_HMEM` leaves it out.
    Absent,
    /// It is built in, but a library that it needs did not load.
    DidNotStart,
    Started,
    #[default]
    Unknown,
}

/// The UCC library, once coll/ucc has initialised it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ucc {
    /// Whether its memory component for CUDA is running.
    pub cuda_memory: bool,
}

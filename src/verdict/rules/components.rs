//! What each coll, BTL and osc component of Open MPI does with device memory. The other rules look
//! a component up here, and do not match its name themselves.
//!
//! The rows come from `ompi/mca/coll`, `opal/mca/btl` and `ompi/mca/osc` of 4.1.6, 5.0.10 and 6.0.

use crate::Answer;

#[derive(Clone, Copy)]
pub(super) struct Coll {
    pub role: CollRole,
    /// Below this priority it declines every communicator.
    pub least_priority: i32,
    pub serves: Serves,
    /// What it does not implement goes to a component of lower priority.
    pub has_gather: bool,
    pub has_scan: bool,
}

/// In a tie of priorities, the rules consider the roles in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum CollRole {
    /// Moves data through the PML and Open MPI's own CUDA support, and reduces on the CPU.
    Blocking,
    /// Likewise, for non-blocking and persistent calls.
    NonBlocking,
    /// Hands the call to another library, or is not known to us.
    External,
    /// Copies a reduction's buffers to the host and passes the call on.
    Staging,
    /// Passes every call on, or serves only special communicators.
    PassesOn,
}

/// The jobs in which a coll component runs.
#[derive(Clone, Copy)]
pub(super) enum Serves {
    AnyJob,
    SeveralRanks,
    SeveralHosts,
}

pub(super) fn coll(name: &str) -> Coll {
    use {CollRole::*, Serves::*};
    let (role, least_priority, serves, has_gather, has_scan) = match name {
        "basic" | "tuned" => (Blocking, 0, AnyJob, true, true),
        "han" => (Blocking, 1, SeveralHosts, true, false),
        "adapt" | "sm" => (Blocking, 1, AnyJob, false, false),
        "libnbc" => (NonBlocking, 0, AnyJob, true, true),
        "cuda" | "accelerator" => (Staging, 0, AnyJob, false, true),
        "self" | "inter" | "sync" | "monitoring" | "ftagree" => (PassesOn, 0, AnyJob, false, false),
        "hcoll" => (External, 0, SeveralRanks, false, false),
        "ucc" => (External, 0, SeveralRanks, true, false),
        "xhc" | "acoll" => (External, 1, AnyJob, true, true),
        _ => (External, 0, AnyJob, true, true),
    };
    Coll {
        role,
        least_priority,
        serves,
        has_gather,
        has_scan,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Btl {
    pub reach: Reach,
    /// From Open MPI 5 on, each BTL must check for device memory itself. `Unknown` is for one that
    /// does not check, and that we have not seen fail.
    pub handles_device_memory: Answer,
    /// In Open MPI 4, whether it calls `mca_common_cuda_stage_one_init`.
    pub starts_cuda_support: bool,
    /// Whether it copies between the GPUs of one host by CUDA IPC.
    pub has_cuda_ipc: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    OwnProcess,
    OwnHost,
    Network,
}

pub(super) fn btl(name: &str) -> Btl {
    use {Answer::*, Reach::*};
    let (reach, handles_device_memory, starts_cuda_support, has_cuda_ipc) = match name {
        "self" => (OwnProcess, Yes, false, false),
        "smcuda" => (OwnHost, Yes, true, true),
        "sm" | "vader" => (OwnHost, Yes, false, false),
        "tcp" => (Network, Yes, true, false),
        "openib" => (Network, Unknown, true, false),
        "ofi" | "usnic" => (Network, Yes, false, false),
        "uct" => (Network, No, false, false),
        _ => (Network, Unknown, false, false),
    };
    Btl {
        reach,
        handles_device_memory,
        starts_cuda_support,
        has_cuda_ipc,
    }
}

/// How an osc component reaches a window that `MPI_Win_create` made.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Osc {
    /// It does not bid for such a window.
    NeverBids,
    /// By the BTLs' put and get.
    OverBtls,
    /// By messages through the PML.
    OverPml,
    /// Through a UCX context of its own.
    OverUcx,
    Unknown,
}

pub(super) fn osc(name: &str) -> Osc {
    match name {
        "sm" | "monitoring" => Osc::NeverBids,
        "rdma" => Osc::OverBtls,
        "pt2pt" => Osc::OverPml,
        "ucx" => Osc::OverUcx,
        _ => Osc::Unknown,
    }
}

//! Do the core classes work on memory that does not come from `cudaMalloc`?
//!
//! Memory from a pool or from `cuMemMap` belongs to no context, and legacy CUDA IPC refuses it.
//! Managed memory is refused too, but everybody looks out for that, and the CPU can reach it.

use super::p2p::carriers;
use super::ucx;
use crate::Answer::{self, No, Unknown, Yes};
use crate::calls::{Coverage, Setup};
use crate::{Class, Code, Finding, MemoryKind, Owner};
use facts::{Facts, Quirk, Setting, Version};
use strum::EnumCount;

/// From this release on, the memory-type cache hears of pool memory, and whatever has no context is
/// kept from cuda_ipc (`src/ucm/cuda/cudamem.c` and `src/uct/cuda/base/cuda_md.c`, UCX 1.14).
const UCX_KNOWS_POOLS: Version = Version(1, 14, 0);

/// From this release on, the cache hears of `cuMemMap` (`src/ucm/cuda/cudamem.c`, UCX 1.18).
const UCX_HOOKS_VMM: Version = Version(1, 18, 0);

/// In the order of [`MemoryKind::ALL`]. `possible` says whether there is a GPU and a PML.
pub(super) fn judge(
    setup: &Setup,
    possible: Answer,
    coverage: &Coverage,
    findings: &mut Vec<Finding>,
) -> [Answer; MemoryKind::COUNT] {
    let classes = Class::CORE.map(|class| coverage.class(class));
    let plain = classes.into_iter().fold(Yes, Answer::and);
    let mut obstacles = Obstacles {
        pool: plain,
        vmm: plain,
        causes: String::new(),
        advice: String::new(),
        settings: Vec::new(),
    };
    // Where plain memory fails, the rest is not worth a word.
    if plain != No {
        in_open_mpi(setup.facts, &mut obstacles);
        in_ucx(setup.facts, &mut obstacles);
        if hands_pointers_to_a_library(setup.facts) {
            obstacles.add(
                [Unknown; 2],
                "a network or collective library registers the buffers itself",
                "Try it with ompi-cuda-info verify under the job's launcher.",
            );
        }
    }
    findings.extend(obstacles.finding());
    let managed = possible.and(managed(setup, &classes));
    [plain, obstacles.pool, obstacles.vmm, managed]
}

/// What stands against pool and VMM memory, gathered into one finding.
struct Obstacles {
    pool: Answer,
    vmm: Answer,
    causes: String,
    advice: String,
    settings: Vec<(Setting, String)>,
}

impl Obstacles {
    fn add(&mut self, [pool, vmm]: [Answer; 2], cause: &str, advice: &str) {
        (self.pool, self.vmm) = (self.pool.and(pool), self.vmm.and(vmm));
        self.causes += if self.causes.is_empty() { "" } else { "; " };
        self.causes += cause;
        self.advice += advice;
        self.advice += " ";
    }

    fn finding(&self) -> Option<Finding> {
        let outcome = match (self.pool, self.vmm) {
            _ if self.causes.is_empty() => return None,
            (No, _) | (_, No) => "pool and VMM memory fail: ",
            (Unknown, _) => "pool and VMM memory may fail: ",
            (_, Unknown) => "VMM memory may fail: ",
            (Yes, Yes) => "pool and VMM memory work, but with error messages: ",
        };
        let code = Code::MemoryKindUnsupported;
        let mut finding = Finding::new(code, [outcome, &self.causes].concat())
            .advise([&self.advice, code.page().fix].concat());
        for (setting, value) in &self.settings {
            finding = finding.set(setting, value).owned_by(Owner::Configuration);
        }
        Some(finding)
    }
}

/// Open MPI takes both kinds for device memory in every release, and pml/ob1 copies through the host
/// what CUDA IPC refuses (`pml_ob1_accelerator.c` and `pml_ob1_recvreq.c`, 5.0.10).
fn in_open_mpi(facts: &Facts, obstacles: &mut Obstacles) {
    const NEWER: &str = "Use Open MPI 4.1.7, 5.0.6 or later, built against CUDA 12.2 or later.";
    if !facts.cuda_support.knows_pools {
        if facts.has(Quirk::AcceleratorPushesContextOfBuffer) {
            obstacles.add([No; 2], "accelerator/cuda was built without support for them, and drops the thread's CUDA context when it meets one", NEWER);
        } else if facts.job.thread_multiple {
            // For plain memory, it gives such a thread the context of the buffer (`common_cuda.c`, 4.1.6).
            obstacles.add(
                [Unknown; 2],
                "this Open MPI cannot copy them on a thread that has no current CUDA context",
                NEWER,
            );
        }
    }
    let switch = facts.setting("btl_smcuda_use_cuda_ipc");
    if facts.has(Quirk::ComplainsOfRefusedIpc)
        && facts.won("ob1")
        && carriers(facts, true).contains(&"smcuda")
        && switch.flag() != Some(false)
    {
        obstacles.add(
            [Yes; 2],
            "btl/smcuda prints \"cuIpcGetMemHandle failed\", and copies them through the host",
            "If the program uses only such memory, switch CUDA IPC off.",
        );
        obstacles.settings.push((switch, "0".into()));
    }
}

fn in_ucx(facts: &Facts, obstacles: &mut Obstacles) {
    let won = facts.ucx.as_ref().filter(|_| facts.won("ucx"));
    let Some((ucx, context)) = won.zip(facts.ucx_context()) else {
        return;
    };
    let knows_pools = ucx.version >= UCX_KNOWS_POOLS;
    let pool = if knows_pools { Yes } else { Unknown };
    // It still finds an allocation that lies in address space reserved before the cache started.
    if context.uses_cache && ucx.version < UCX_HOOKS_VMM {
        obstacles.add(
            [pool, Unknown],
            "this UCX's memory-type cache can miss such allocations",
            "Switch the cache off.",
        );
        obstacles
            .settings
            .push((facts.setting("UCX_MEMTYPE_CACHE"), "n".into()));
    }
    if facts.job.shares_host()
        && context.has("cuda_ipc")
        && (!knows_pools || context.offers_vmm_to_legacy_ipc)
    {
        // Whether UCX gets over the error depends on the protocol.
        obstacles.add(
            [pool, Unknown],
            "UCX's cuda_ipc asks the driver for a handle that it refuses",
            "Leave cuda_ipc out.",
        );
        let list = facts.setting("UCX_TLS");
        let without = ucx::excluding_cuda_ipc(&list);
        obstacles.settings.push((list, without));
    }
}

/// What such a library makes of each kind depends on its provider, its build and the network card.
fn hands_pointers_to_a_library(facts: &Facts) -> bool {
    let registers = |name: &&str| facts.btl(name).is_some_and(|btl| btl.device_rdma);
    facts.mtl.as_ref().is_some_and(|mtl| mtl.direct)
        || facts.ucc.is_some()
        || facts.won("ob1") && carriers(facts, false).iter().any(registers)
}

/// Where nothing recognises managed memory, the CPU copies and reduces it. The kernel cannot be
/// relied on to pin it, though, as single-copy mechanisms and RDMA need.
fn managed(setup: &Setup, classes: &[Answer]) -> Answer {
    let facts = setup.facts;
    let only_copies = |local| {
        let used = carriers(facts, local);
        let is_needed = if local {
            facts.job.shares_host()
        } else {
            facts.job.spans_hosts()
        };
        used.is_empty() != is_needed && used.iter().all(|name| ["tcp", "smcuda"].contains(name))
    };
    let sends = setup.p2p == Yes
        || facts.won("ob1") && setup.cuda_support == No && only_copies(true) && only_copies(false);
    match sends && !classes.contains(&Unknown) && !hands_pointers_to_a_library(facts) {
        true => Yes,
        false => Unknown,
    }
}

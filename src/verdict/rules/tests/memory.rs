//! The kinds of memory, and CUDA IPC that fails.

use super::fixtures::*;
use crate::calls::Arguments;
use crate::{MemoryKind, add_cuda_ipc_trial};

const KIND: Code = Code::MemoryKindUnsupported;

/// A letter each for plain, pool, VMM and managed memory.
fn kinds(verdict: &Verdict) -> String {
    let letter = |answer: &Answer| ['n', '?', 'y'][*answer as usize];
    verdict.memory.iter().map(letter).collect()
}

fn tried(major: u32, winner: &str, result: CudaIpc, change: impl FnOnce(&mut Facts)) -> Verdict {
    let mut facts = healthy(major, winner);
    facts.cuda_ipc = result;
    change(&mut facts);
    let mut verdict = decide(&facts);
    add_cuda_ipc_trial(&facts, &mut verdict);
    verdict
}

fn refused() -> CudaIpc {
    CudaIpc::OpenFails("error 1".into())
}

#[test]
fn a_current_stack_takes_every_kind_without_a_word() {
    for winner in ["ob1", "ucx", "cm"] {
        let verdict = judged(5, winner, |_| {});
        assert_eq!(kinds(&verdict), "yyyy", "{winner}");
        assert!(verdict.findings.iter().all(|finding| finding.code != KIND));
    }
}

#[test]
fn open_mpi_without_support_for_pools_is_judged_by_its_release() {
    for (version, threads, expected) in [
        (Version(4, 1, 8), false, "yyyy"),
        (Version(4, 1, 8), true, "y??y"),
        (Version(5, 0, 5), false, "yyyy"),
        (Version(5, 0, 6), false, "ynny"),
    ] {
        let verdict = judged(version.0, "ob1", |facts| {
            (facts.version, facts.job.thread_multiple) = (Some(version), threads);
            facts.cuda_support.knows_pools = false;
        });
        assert_eq!(kinds(&verdict), expected, "{version}");
    }
}

#[test]
fn older_ucx_needs_its_cache_or_cuda_ipc_switched_off() {
    for (minor, cache, legacy, expected, fix) in [
        (
            13,
            true,
            false,
            "y??y",
            "UCX_MEMTYPE_CACHE=n UCX_TLS=^cuda_ipc",
        ),
        (13, false, false, "y??y", "UCX_TLS=^cuda_ipc"),
        (17, true, false, "yy?y", "UCX_MEMTYPE_CACHE=n"),
        (18, true, true, "yy?y", "UCX_TLS=^cuda_ipc"),
    ] {
        let old = |facts: &mut Facts| {
            facts.ucx.as_mut().unwrap().version = Version(1, minor, 0);
            facts.context().uses_cache = cache;
            facts.context().offers_vmm_to_legacy_ipc = legacy;
        };
        let verdict = judged(5, "ucx", old);
        assert_eq!((&*kinds(&verdict), &*verdict.fix(KIND)), (expected, fix));
        assert!(
            verdict
                .finding(KIND)
                .fix
                .text
                .contains("JULIA_CUDA_MEMORY_POOL=none")
        );
        let fixed = judged(5, "ucx", |facts| {
            old(facts);
            facts.context().uses_cache = false;
            facts.context().transports.retain(|name| name != "cuda_ipc");
        });
        assert_eq!(kinds(&fixed), "yyyy");
    }
}

#[test]
fn managed_memory_needs_no_cuda_support_where_the_cpu_copies_it() {
    for (btls, expected) in [("self,tcp", "nnny"), ("self,sm", "nnn?")] {
        let verdict = judged(5, "ob1", |facts| {
            facts.switch_off();
            facts.only_btls(btls);
        });
        assert_eq!(kinds(&verdict), expected);
    }
    let without_gpu = judged(5, "ob1", |facts| facts.gpu.nodes = Nodes::Denied);
    assert_eq!(kinds(&without_gpu), "nnnn");
}

#[test]
fn a_kind_that_fails_makes_no_single_call_certain_to_fail() {
    let coverage = judged(5, "ob1", |facts| facts.cuda_support.knows_pools = false).native;
    let on = |call: &str| {
        MemoryKind::ALL.map(|kind| {
            coverage
                .judge_on(kind, call.parse().unwrap(), &Arguments::default())
                .answer
        })
    };
    use Answer::{No, Unknown, Yes};
    assert_eq!(on("MPI_Send"), [Yes, Unknown, Unknown, Yes]);
    assert_eq!(on("MPI_Iallreduce"), [No, No, No, Yes]);
}

#[test]
fn failing_cuda_ipc_is_a_doubt_unless_ucx_steps_around_it() {
    let export = || CudaIpc::ExportFails("error 801".into());
    for (winner, result, letters, fix) in [
        ("ob1", refused(), "???y", "btl_smcuda_use_cuda_ipc=0"),
        ("ucx", export(), "???y", "UCX_TLS=^cuda_ipc"),
        ("ucx", refused(), "yyyy", "UCX_TLS=^cuda_ipc"),
    ] {
        let verdict = tried(5, winner, result, |_| {});
        assert_eq!(&verdict.letters()[..4], letters);
        assert_eq!(verdict.fix(Code::CudaIpcUnavailable), fix);
    }
}

#[test]
fn the_fix_takes_only_cuda_ipc_out_of_ucx_tls() {
    for (list, fixed) in [
        ("all", "^cuda_ipc"),
        ("^tcp", "^tcp,cuda_ipc"),
        ("rc,sm,cuda", "rc,sm,cuda_copy"),
        ("sm,cuda_ipc,cuda_copy", "sm,cuda_copy"),
    ] {
        let verdict = tried(5, "ucx", refused(), |facts| facts.set("UCX_TLS", list));
        assert_eq!(
            verdict.fix(Code::CudaIpcUnavailable),
            format!("UCX_TLS={fixed}")
        );
    }
}

#[test]
fn only_a_trial_that_works_advises_switching_cuda_ipc_on() {
    let switch_off = |facts: &mut Facts| {
        facts.set("btl_smcuda_use_cuda_ipc", "0");
        facts.set("UCX_TLS", "^cuda_ipc");
        facts.context().transports.retain(|name| name != "cuda_ipc");
    };
    for (winner, on) in [("ob1", "btl_smcuda_use_cuda_ipc=1"), ("ucx", "UCX_TLS=all")] {
        let advice = |result| tried(5, winner, result, switch_off).fix(Code::StagedThroughHost);
        assert_eq!(advice(CudaIpc::Works), on);
        assert_eq!(advice(CudaIpc::NotTried), "");
        let cured = tried(5, winner, refused(), switch_off);
        assert_eq!(
            (cured.support(), cured.problems().count()),
            (Answer::Yes, 0)
        );
        assert_eq!(cured.fix(Code::CudaIpcUnavailable), "");
    }
}

//! What fails, or may fail, even where the four core classes work.

use super::coll::Collectives;
use crate::{Answer, Code, Finding};
use facts::{Facts, Quirk};

/// The io and fcoll components are chosen for each file, by its file system.
pub(super) fn io(facts: &Facts, cuda_support: Answer, findings: &mut Vec<Finding>) -> Answer {
    let list = facts.setting("io");
    if cuda_support == Answer::No {
        Answer::No
    } else if !list.list().admits("ompio") {
        findings.push(
            Finding::new(
                Code::IoUnsupported,
                format!("{list} leaves only ROMIO, which takes every buffer for host memory"),
            )
            .because(&list),
        );
        Answer::No
    } else {
        findings.push(Finding::new(Code::IoUndetermined, "independent reads and writes are copied through the host; collective ones depend on the file"));
        Answer::Unknown
    }
}

pub(super) fn notes(
    facts: &Facts,
    cuda_support: Answer,
    p2p: Answer,
    collectives: &Collectives,
    findings: &mut Vec<Finding>,
) {
    let mut note = |applies: bool, code, message: &str| {
        findings.extend(applies.then(|| Finding::new(code, message)))
    };
    let before_6 = !facts.has(Quirk::CollAccelerator);
    let reduces = collectives.reduce == Answer::Yes;
    let stages_local = facts.has(Quirk::CollCudaStagesReduceLocal);
    note(
        collectives.ireduce == Answer::No,
        Code::IreduceUnsupported,
        "non-blocking and persistent reductions do their arithmetic on the CPU",
    );
    note(
        collectives.ireduce == Answer::Unknown,
        Code::IreduceUndetermined,
        "an external library may take the non-blocking reductions",
    );
    note(
        p2p == Answer::Yes && facts.won("ob1") && facts.has(Quirk::AcceleratorFramework),
        Code::GapHostToOwnDevice,
        "a rank that sends a host buffer to its own device buffer crashes, unless that is small",
    );
    let refuses_empty_copy = facts.won("ob1") && facts.has(Quirk::AcceleratorRefusesEmptyCopy);
    note(
        p2p == Answer::Yes && (cuda_support == Answer::No || refuses_empty_copy),
        Code::GapBsend,
        "MPI_Bsend crashes on device memory",
    );
    note(
        reduces && !stages_local,
        Code::GapReduceLocal,
        "MPI_Reduce_local crashes on device memory",
    );
    note(
        reduces && before_6,
        Code::GapReduceScatter,
        "MPI_Reduce_scatter may crash on device memory, and MPI_Reduce_scatter_block with MPI_IN_PLACE gives wrong data",
    );
}

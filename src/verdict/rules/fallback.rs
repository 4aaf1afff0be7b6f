//! What `mpi_cuda_fallback=stage` adds to what Open MPI can do, and when to offer it.

use super::{gaps, gpu, p2p};
use crate::calls::{Calls, Coverage, Operation, Setup};
use crate::{Answer, Class, Code, Finding, Owner, Severity, Verdict};
use facts::{Facts, FallbackMode, FallbackState, Series};

/// What a fix sets to offer the fallback.
pub const FALLBACK_VARIABLE: &str = "OMPI_MCA_mpi_cuda_fallback";

const STAGED_CLASSES: [Class; 5] = [
    Class::P2p,
    Class::Datatype,
    Class::Coll,
    Class::Reduce,
    Class::Ireduce,
];

/// The functions that the fallback leaves as they are.
pub const NOT_STAGED: Calls = Calls::of(&[
    Operation::BufferAttach,
    Operation::PackExternal,
    Operation::UnpackExternal,
])
.and(Calls::of_class(Class::Rma))
.and(Calls::of_class(Class::Accumulate))
.and(Calls::of_class(Class::Io));

/// Whether the fallback could ever meet device memory in this process.
pub fn may_have_gpu(facts: &Facts) -> bool {
    gpu::judge(facts, &mut Vec::new()) != Answer::No
}

/// The finding for a fallback that was asked for and wraps nothing.
pub(super) fn unavailable(facts: &Facts) -> Option<Finding> {
    let why = match &facts.fallback.state {
        FallbackState::Refused(why) => why,
        _ if facts.version.is_none() && facts.fallback.mode != FallbackMode::Off => {
            "the internals of this Open MPI are unknown"
        }
        _ => return None,
    };
    Some(Finding::new(
        Code::FallbackUnavailable,
        ["the fallback wraps nothing: ", why].concat(),
    ))
}

/// Changes the verdict of Open MPI alone into that of this process. `possible` says whether there
/// is a GPU and a PML.
pub(super) fn apply(setup: &Setup, possible: Answer, verdict: &mut Verdict) {
    let facts = setup.facts;
    // The fallback cannot make up for a job in which host messages have no way either.
    let is_cut_off =
        facts.won("ob1") && facts.job.shares_host() && p2p::carriers(facts, true).is_empty();
    if possible == Answer::No || is_cut_off {
        return;
    }
    if let Some(finding) = unavailable(facts) {
        verdict.findings.push(finding);
    } else if facts.fallback.stages() {
        lift(setup, possible, verdict);
    } else if facts
        .version
        .and_then(Series::of)
        .is_some_and(|series| series < Series::V6)
    {
        let native = verdict.native;
        let wanting = verdict
            .findings
            .iter_mut()
            .filter(|finding| wants_fallback(finding, &native));
        wanting.for_each(offer);
    }
}

/// Whether staging cures it, and no setting would give a native path.
fn wants_fallback(finding: &Finding, native: &Coverage) -> bool {
    let fails =
        |class: &Class| STAGED_CLASSES.contains(class) && native.class(*class) == Answer::No;
    let is_gap = native.exceptions().any(|exception| {
        exception.code == finding.code && !exception.calls.except(NOT_STAGED).is_empty()
    });
    let is_gap = is_gap || finding.code == Code::MemoryKindUnsupported;
    let is_out_of_reach = matches!(finding.owner, Owner::Build | Owner::Program);
    finding.fix.env.is_empty() && (is_gap || (is_out_of_reach && finding.affects.iter().any(fails)))
}

fn offer(finding: &mut Finding) {
    finding.fix.text +=
        " Or set mpi_cuda_fallback=stage, which copies the data through host memory.";
    if finding.code == Code::GapPack {
        finding.fix.text += " That does not help the external32 calls or MPI_Buffer_attach.";
    }
    finding
        .fix
        .env
        .insert(FALLBACK_VARIABLE.into(), Some("stage".into()));
}

fn lift(setup: &Setup, possible: Answer, verdict: &mut Verdict) {
    let (facts, native) = (setup.facts, verdict.native);
    let mut findings = Vec::new();
    // ompio copies through the accelerator table, whoever supplies it.
    let supplied = facts.fallback.supplies_accelerator();
    let io = supplied.then(|| possible.and(gaps::io(facts, Answer::Yes, &mut findings)));
    let classes = Class::ALL.map(|class| match class {
        _ if STAGED_CLASSES.contains(&class) => possible,
        Class::Io => io.unwrap_or(native.class(class)),
        _ => native.class(class),
    });
    let coverage = Coverage::new(classes, setup).staged(possible, NOT_STAGED);
    gaps::exceptions(&coverage, &mut findings);

    for mut finding in std::mem::take(&mut verdict.findings) {
        let is_gap = native
            .exceptions()
            .any(|exception| exception.code == finding.code);
        let is_cured = matches!(
            finding.code,
            Code::IreduceUnsupported | Code::IreduceUndetermined | Code::MemoryKindUnsupported
        );
        if is_gap || is_cured || findings.iter().any(|new| new.code == finding.code) {
            continue;
        }
        // A cause that staging works around stays as a note, since its fix gives the faster path.
        if finding.owner != Owner::Node
            && finding
                .affects
                .iter()
                .any(|class| STAGED_CLASSES.contains(class))
        {
            finding.affects.retain(|class| {
                !(STAGED_CLASSES.contains(class) || (supplied && *class == Class::Io))
            });
            finding.severity = Severity::Note;
            finding.message += "; the fallback stages device buffers instead";
            finding.calls = Calls::NONE;
        }
        findings.push(finding);
    }
    gaps::name_calls(&coverage, &mut findings);

    verdict.path = match native.class(Class::P2p) {
        Answer::Yes => [&verdict.path, "+fallback"].concat(),
        _ => "fallback/host-staging".into(),
    };
    verdict.operations = Class::ALL.into_iter().zip(classes).collect();
    (verdict.coverage, verdict.findings) = (coverage, findings);
    verdict.memory.fill(possible);
}

//! What follows when the ranks of a host cannot open each other's CUDA IPC handles.
//!
//! Only the command finds that out, so this is no part of `decide`. Nor does the fallback help, as
//! it cannot know.

use super::p2p::carriers;
use super::ucx;
use crate::{Answer, Class, Code, Finding, MemoryKind, Severity, Verdict};
use facts::{CudaIpc, Facts};

/// Adds to the `verdict` for these `facts` what the trial of CUDA IPC has shown.
pub fn add_cuda_ipc_trial(facts: &Facts, verdict: &mut Verdict) {
    let Some(error) = facts.cuda_ipc.error() else {
        return;
    };
    let failure = format!("CUDA IPC fails between the ranks of this host ({error})");
    let finding = match facts.won("ob1") {
        true => under_ob1(facts, &failure),
        false => under_ucx(facts, &failure),
    };
    let finding = finding.unwrap_or_else(|| {
        let message = format!("{failure}, and is not in use, so device data is copied through the host");
        let mut note = Finding::new(Code::CudaIpcUnavailable, message).advise(
            "Keep the settings as they are. For CUDA IPC to work, every rank must see all of the job's GPUs on its host.",
        );
        (note.severity, note.affects) = (Severity::Note, Vec::new());
        note
    });
    // What the fallback stages never comes near CUDA IPC.
    if verdict.native.class(Class::P2p) != Answer::No && !finding.affects.is_empty() {
        for class in &finding.affects {
            verdict
                .operations
                .insert(*class, verdict.answer(*class).and(Answer::Unknown));
            verdict.coverage.doubt(*class);
            verdict.native.doubt(*class);
        }
        let plain = &mut verdict.memory[MemoryKind::Plain as usize];
        *plain = plain.and(Answer::Unknown);
    }
    verdict.findings.push(finding);
    verdict.sort_findings();
}

/// pml/ob1 tries to send the data through the host after each error (`pml_ob1_recvreq.c`, 5.0.10),
/// but Open MPI itself calls the error unrecoverable (`common_cuda.c`, 4.1.6).
fn under_ob1(facts: &Facts, failure: &str) -> Option<Finding> {
    let switch = facts.setting("btl_smcuda_use_cuda_ipc");
    let will_start = !facts.cuda_support.requested && facts.setting("btl").list().admits("smcuda");
    let is_used = will_start || carriers(facts, true).contains(&"smcuda");
    (is_used && switch.flag() != Some(false)).then(|| {
        let message = format!("{failure}, and btl/smcuda tries it for every device buffer");
        Finding::new(Code::CudaIpcUnavailable, message).set(&switch, 0)
    })
}

/// UCX opens a peer's first handle as a test, and if that fails it goes through the host
/// (`uct_cuda_ipc_is_peer_accessible`, UCX 1.9 to 1.22). It does not test its own exports.
fn under_ucx(facts: &Facts, failure: &str) -> Option<Finding> {
    facts
        .ucx_context()
        .filter(|context| context.has("cuda_ipc"))?;
    let recovers = matches!(facts.cuda_ipc, CudaIpc::OpenFails(_));
    let consequence = match recovers {
        true => "so UCX copies device data through the host",
        false => "and UCX's cuda_ipc tries it for large device buffers",
    };
    let list = facts.setting("UCX_TLS");
    let mut finding = Finding::new(
        Code::CudaIpcUnavailable,
        format!("{failure}, {consequence}"),
    )
    .set(&list, ucx::excluding_cuda_ipc(&list));
    if recovers {
        finding.affects.clear();
    }
    Some(finding)
}

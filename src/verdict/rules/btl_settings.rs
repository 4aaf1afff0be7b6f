//! Settings of the BTLs under which ob1 moves host buffers, but may fail on device buffers.

use super::p2p::carriers;
use crate::{Answer, Code, Finding};
use facts::Facts;

/// Whether sends are safe from them. Each failure was seen on 4.1.6 and 5.0.10 with the simulated
/// driver, but depends on the driver or on the message, so the answer is never no.
pub(super) fn judge(facts: &Facts, findings: &mut Vec<Finding>) -> Answer {
    if !facts.won("ob1") || !facts.cuda_support.built {
        return Answer::Yes;
    }
    let before = findings.len();
    findings.extend(progress_thread(facts));
    findings.extend(tie_with_smcuda(facts));
    match findings.len() > before {
        true => Answer::Unknown,
        false => Answer::Yes,
    }
}

/// That thread runs ob1's receive callbacks, and nothing gives it a CUDA context
/// (`opal/mca/btl/tcp/btl_tcp_component.c`, 4.1.6 and 5.0.10).
fn progress_thread(facts: &Facts) -> Option<Finding> {
    let setting = facts.setting("btl_tcp_progress_thread");
    let uses_tcp = |local| carriers(facts, local).contains(&"tcp");
    (setting.flag() == Some(true) && (uses_tcp(true) || uses_tcp(false))).then(|| {
        let message = format!("{setting} has device data copied by a thread with no CUDA context");
        Finding::new(Code::UnsafeBtlSetting, message)
            .because(&setting)
            .advise("Switch btl/tcp's progress thread off.")
            .set(&setting, 0)
    })
}

/// A receiver with a host buffer may fetch the sender's device buffer through the other BTL
/// (`ompi/mca/pml/ob1/pml_ob1_recvreq.c`, 4.1.6 and 5.0.10). btl/tcp has no get.
fn tie_with_smcuda(facts: &Facts) -> Option<Finding> {
    let local = carriers(facts, true);
    if !local.contains(&"smcuda") || facts.setting("btl_smcuda_use_cuda_ipc").flag() == Some(false)
    {
        return None;
    }
    let other = local
        .iter()
        .find(|name| !["smcuda", "tcp"].contains(name))?;
    let shared = facts.btl(other)?.exclusivity;
    let message = format!(
        "btl/smcuda and btl/{other} both have exclusivity {shared}, so a send from the device to the host may hang"
    );
    let own = facts.setting("btl_smcuda_exclusivity");
    let finding = Finding::new(Code::UnsafeBtlSetting, message)
        .advise("Give btl/smcuda the highest exclusivity.");
    Some(finding.set(&own, shared.saturating_add(1)))
}

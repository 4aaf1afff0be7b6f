//! Sends work, but do they go through host memory?

use super::cuda_context::without_context;
use super::p2p::carriers;
use super::{components, ofi, ucx};
use crate::{Code, Finding};
use facts::{CudaIpc, Facts, Setting};

pub(super) fn judge(facts: &Facts, findings: &mut Vec<Finding>) {
    if facts.won("ob1") {
        let local = within_host(facts, findings);
        findings.extend(local.or_else(|| between_hosts(facts)));
    } else if facts.won("ucx") {
        findings.extend(without_cuda_ipc(facts));
    } else if facts.mtl.as_ref().is_some_and(|mtl| !mtl.direct) {
        findings.push(without_hmem(facts));
    }
}

/// With `mtl_ofi_disable_hmem` set we cannot see whether libfabric has CUDA support, and if it has
/// none, that setting is what makes the job work. So no new value is offered.
fn without_hmem(facts: &Facts) -> Finding {
    let switch = facts.setting("mtl_ofi_disable_hmem");
    if switch.flag() == Some(true) {
        staged(format!("{switch} keeps device memory from libfabric"))
            .because(&switch)
            .advise("If libfabric was built with CUDA, set it to 0; otherwise keep it.")
    } else if let Some(filter) = ofi::filter_without_cuda(facts) {
        staged(format!("{filter} leaves out cuda"))
            .because(&filter)
            .advise("Unset it, and use a libfabric built with CUDA.")
    } else {
        staged("the libfabric provider does not offer FI_HMEM".into())
            .advise("Use a libfabric built with CUDA, and a provider that supports it.")
    }
}

fn staged(why: String) -> Finding {
    Finding::new(
        Code::StagedThroughHost,
        format!("{why}, so device data is copied through the host"),
    )
}

/// People switch CUDA IPC off to cure its errors, so only a trial can justify switching it on.
fn offer_cuda_ipc(facts: &Facts, finding: Finding, setting: &Setting, value: &str) -> Finding {
    match facts.cuda_ipc {
        CudaIpc::Works => finding
            .advise("CUDA IPC works between these ranks, so switch it on, except in jobs in which it has given errors.")
            .set(setting, value),
        _ => finding.advise("Keep the setting if it cures errors. Under the job's own launcher, ompi-cuda-info tests whether CUDA IPC works."),
    }
}

fn within_host(facts: &Facts, findings: &mut Vec<Finding>) -> Option<Finding> {
    let used = carriers(facts, true);
    let ipc = facts.setting("btl_smcuda_use_cuda_ipc");
    let is_broken = !facts.cuda_support.ipc_faults.is_empty() || facts.cuda_ipc.error().is_some();
    // smcuda.rs and cuda_ipc.rs explain a CUDA IPC that cannot work, and switching it on would do harm.
    if used.is_empty() || facts.gpus_too_few || is_broken {
        None
    } else if used.iter().any(|name| components::btl(name).has_cuda_ipc) {
        (ipc.flag() == Some(false)).then(|| {
            let finding = staged(format!("{ipc} switches CUDA IPC off")).because(&ipc);
            offer_cuda_ipc(facts, finding, &ipc, "1")
        })
    } else if facts.btl("smcuda").is_some() {
        // 5.0 ranks smcuda as it registers its variables, which MPI_T does before any accelerator
        // is chosen (`btl_smcuda_component.c`, 5.0.10).
        let own = facts.setting("btl_smcuda_exclusivity");
        let best = facts.btl(used[0]).map_or(0, |btl| btl.exclusivity);
        let message = format!("btl/{} (exclusivity {best}) outranks btl/smcuda", used[0]);
        Some(
            staged(message)
                .advise("Give btl/smcuda the highest exclusivity.")
                .set(&own, best.saturating_add(1)),
        )
    } else if obstacles_to_smcuda(facts, findings) {
        None
    } else {
        Some(staged("btl/smcuda did not start".into()).advise("Check that mca_btl_smcuda.so is installed; btl_base_verbose=100 shows why it declines."))
    }
}

/// With CUDA support switched off: what would keep the sends slow once it is on.
pub(super) fn foresee(facts: &Facts, earlier: &[Finding], findings: &mut Vec<Finding>) {
    let list = facts.setting("btl").variable();
    let has_fix = earlier
        .iter()
        .any(|finding| finding.fix.env.contains_key(&list));
    if !has_fix
        && facts.cuda_ipc.error().is_none()
        && !carriers(facts, true).is_empty()
        && facts.btl("smcuda").is_none()
    {
        obstacles_to_smcuda(facts, findings);
    }
}

/// Reports them, and tells whether there were any.
fn obstacles_to_smcuda(facts: &Facts, findings: &mut Vec<Finding>) -> bool {
    let (list, before) = (facts.setting("btl"), findings.len());
    findings.extend(without_context(
        facts,
        "device data is copied through the host",
    ));
    if !list.list().admits("smcuda") {
        findings.push(
            staged(format!("{list} leaves out btl/smcuda"))
                .advise("Let btl/smcuda run.")
                .admit(&list, "smcuda"),
        );
    }
    findings.len() > before
}

fn between_hosts(facts: &Facts) -> Option<Finding> {
    if carriers(facts, false).contains(&"ofi") && ofi::lacks_cuda(facts) {
        let finding = staged("the libfabric under btl/ofi has no working CUDA support".into());
        return Some(
            finding.advise("Use a libfabric built with CUDA, and let FI_HMEM include cuda."),
        );
    }
    let indirect = carriers(facts, false)
        .into_iter()
        .find(|name| facts.btl(name).is_some_and(|btl| !btl.device_rdma))?;
    Some(staged(format!(
        "btl/{indirect} carries messages between hosts"
    )))
}

fn without_cuda_ipc(facts: &Facts) -> Option<Finding> {
    let could_work = facts.job.shares_host() && facts.cuda_ipc.error().is_none();
    facts
        .ucx_context()
        .filter(|context| could_work && !context.has("cuda_ipc"))?;
    let (transports, devices) = (facts.setting("UCX_TLS"), facts.setting("UCX_SHM_DEVICES"));
    let (list, names, what) = if !transports.list().admits_any(&ucx::CUDA_IPC) {
        (&transports, &ucx::CUDA_IPC[..], "cuda_ipc")
    } else if !devices.list().admits_any(&ucx::CUDA_DEVICE) {
        (&devices, &ucx::CUDA_DEVICE[..], "the device of cuda_ipc")
    } else {
        let finding = staged("UCX has no cuda_ipc transport".into());
        return Some(finding.advise("See whether ucx_info -d lists cuda_ipc on this node."));
    };
    let finding = staged(format!("{list} leaves out {what}")).because_of_list(list);
    Some(offer_cuda_ipc(
        facts,
        finding,
        list,
        &ucx::admitting(list, names),
    ))
}

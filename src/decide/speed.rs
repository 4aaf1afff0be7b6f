//! Sends work, but do they go through host memory?

use super::p2p::carriers;
use super::{Code, Finding, ucx};
use crate::facts::Facts;

pub(super) fn judge(facts: &Facts, findings: &mut Vec<Finding>) {
    if facts.won("ob1") {
        let local = within_host(facts, findings);
        findings.extend(local.or_else(|| between_hosts(facts)));
    } else if facts.won("ucx") {
        findings.extend(without_cuda_ipc(facts));
    } else if facts.mtl.as_ref().is_some_and(|mtl| !mtl.direct) {
        let switch = facts.setting("mtl_ofi_disable_hmem");
        findings.push(match switch.flag() {
            Some(true) => staged(format!("{switch} keeps device memory from libfabric"))
                .because(&switch)
                .advise("Let libfabric see device memory.")
                .set(&switch, 0),
            _ => staged("the libfabric provider does not offer FI_HMEM".into())
                .advise("Use a libfabric built with CUDA, and a provider that supports it."),
        });
    }
}

fn staged(why: String) -> Finding {
    Finding::new(
        Code::StagedThroughHost,
        format!("{why}, so device data is copied through the host"),
    )
}

fn within_host(facts: &Facts, findings: &mut Vec<Finding>) -> Option<Finding> {
    let used = carriers(facts, true);
    let (list, ipc) = (
        facts.setting("btl"),
        facts.setting("btl_smcuda_use_cuda_ipc"),
    );
    if used.is_empty() {
        None
    } else if used.contains(&"smcuda") {
        (ipc.flag() == Some(false)).then(|| {
            staged(format!("{ipc} switches CUDA IPC off"))
                .because(&ipc)
                .advise("Switch CUDA IPC on.")
                .set(&ipc, 1)
        })
    } else if facts.btl("smcuda").is_some() {
        // 5.0 ranks smcuda as it registers its variables, which MPI_T does before any accelerator is chosen.
        Some(
            staged(format!("btl/{} outranks btl/smcuda", used[0]))
                .advise("Call MPI_Init before MPI_T_init_thread, or raise btl_smcuda_exclusivity."),
        )
    } else {
        let no_context = facts.since(5, 0, 0) && !facts.gpu.context_at_init;
        if no_context {
            findings.push(Finding::new(Code::NoContextAtInit, "no CUDA context was current in MPI_Init, so btl/smcuda cannot run and device data is copied through the host"));
        }
        match list.list().admits("smcuda") {
            false => Some(staged(format!("{list} leaves out btl/smcuda")).advise("Let btl/smcuda run.").admit(&list, "smcuda")),
            true => (!no_context).then(|| staged("btl/smcuda did not start".into()).advise("Check that mca_btl_smcuda.so is installed; btl_base_verbose=100 shows why it declines.")),
        }
    }
}

fn between_hosts(facts: &Facts) -> Option<Finding> {
    let indirect = carriers(facts, false)
        .into_iter()
        .find(|name| facts.btl(name).is_some_and(|btl| !btl.device_rdma))?;
    Some(staged(format!(
        "btl/{indirect} carries messages between hosts"
    )))
}

fn without_cuda_ipc(facts: &Facts) -> Option<Finding> {
    facts
        .ucx_context()
        .filter(|context| facts.job.shares_host() && !context.has("cuda_ipc"))?;
    let setting = facts.setting("UCX_TLS");
    Some(match setting.list().admits_any(&ucx::CUDA_IPC) {
        true => staged("UCX has no cuda_ipc transport".into())
            .advise("See whether ucx_info -d lists cuda_ipc on this node."),
        false => staged(format!("{setting} leaves out cuda_ipc"))
            .because(&setting)
            .advise("Let UCX use cuda_ipc.")
            .set(
                &setting,
                ucx::spell(setting.list().admitting(&ucx::CUDA_IPC)),
            ),
    })
}

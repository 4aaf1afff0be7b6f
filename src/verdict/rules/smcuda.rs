//! Does btl/smcuda have the two rcache components through which it does CUDA IPC?
//!
//! It never checks that rcache/rgpusm is there, and crashes on device buffers. Without
//! rcache/gpusm it reaches no peer (`opal/mca/btl/smcuda/btl_smcuda.c`, 4.1.6 and 5.0.10).

use super::p2p::carriers;
use crate::{Answer, Code, Finding, Severity};
use facts::{Facts, IPC_EXPORTER, IPC_IMPORTER, IpcCause, IpcFault, Nodes};

/// Whether sends survive that.
pub(super) fn judge(facts: &Facts, findings: &mut Vec<Finding>) -> Answer {
    if !facts.won("ob1") || !facts.job.shares_host() {
        return Answer::Yes;
    }
    let faults = faults(facts);
    let Some(first) = faults.first() else {
        return Answer::Yes;
    };
    let stepped_aside =
        first.component == IPC_EXPORTER && matches!(first.cause, IpcCause::NotLoaded(_));
    let local = carriers(facts, true);
    let switch = facts.setting("btl_smcuda_use_cuda_ipc");
    let (answer, consequence) = if stepped_aside && local.is_empty() {
        (Answer::No, "no BTL reaches the other ranks of this host")
    } else if stepped_aside {
        (Answer::Yes, "btl/smcuda carries no messages")
    } else if switch.flag() == Some(false)
        || (facts.cuda_support.requested && !local.contains(&"smcuda"))
    {
        return Answer::Yes;
    } else if facts.setting("btl_smcuda_use_cuda_ipc_same_gpu").flag() != Some(false) {
        (Answer::No, "btl/smcuda crashes on device buffers")
    } else if facts.gpu.nodes == Nodes::Usable(1) {
        return Answer::Yes;
    } else {
        let consequence = "btl/smcuda crashes on messages between two GPUs";
        (Answer::Unknown, consequence)
    };

    let causes: Vec<_> = faults.iter().map(|fault| describe(facts, fault)).collect();
    let message = format!("{}, so {consequence}", causes.join(" and "));
    let mut finding = Finding::new(Code::SmcudaIncomplete, message);
    if answer != Answer::No {
        finding.severity = Severity::Warning;
    }
    if answer == Answer::Yes {
        finding.affects.clear();
    }
    let list = facts.setting("rcache");
    let is_excluded = |fault: &IpcFault| !list.list().admits(&fault.component);
    findings.push(if faults.iter().all(is_excluded) {
        let tidied = list.tidied();
        let both = tidied
            .list()
            .admitting(&[IPC_EXPORTER])
            .admitting(&[IPC_IMPORTER]);
        finding
            .advise("Let rcache/gpusm and rcache/rgpusm run.")
            .because_of_list(&list)
            .set(&list, both)
    } else if stepped_aside {
        finding.advise("Reinstall Open MPI's CUDA components, or update the NVIDIA driver.")
    } else {
        finding
            .advise("Switch CUDA IPC off, until Open MPI's CUDA components are reinstalled or the NVIDIA driver is updated.")
            .set(&switch, 0)
    });
    answer
}

/// While CUDA support is switched off, these are the faults that switching it on would bring out.
fn faults(facts: &Facts) -> Vec<IpcFault> {
    let support = &facts.cuda_support;
    if support.requested || !support.built {
        return support.ipc_faults.clone();
    }
    let list = facts.setting("rcache");
    let mut faults = Vec::new();
    for component in [IPC_EXPORTER, IPC_IMPORTER] {
        if !list.list().admits(component) && facts.setting("btl").list().admits("smcuda") {
            faults.push(IpcFault {
                component: component.into(),
                cause: IpcCause::NotLoaded(None),
            });
        }
    }
    faults
}

fn describe(facts: &Facts, IpcFault { component, cause }: &IpcFault) -> String {
    let list = facts.setting("rcache");
    match cause {
        _ if !list.list().admits(component) => format!("{list} leaves out rcache/{component}"),
        IpcCause::NotLoaded(None) => format!("mca_rcache_{component}.so is not installed"),
        IpcCause::NotLoaded(Some(file)) => match facts.load_errors.get(file) {
            Some(error) => format!("rcache/{component} did not load ({error})"),
            None => format!("{file} did not load"),
        },
        IpcCause::MissingFunctions(missing) => format!(
            "rcache/{component} calls {}, which the driver lacks",
            missing.join(", ")
        ),
    }
}

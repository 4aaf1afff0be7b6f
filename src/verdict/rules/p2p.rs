//! Does the winning PML move a contiguous device buffer, and by which path?

use super::components::{self, Reach};
use super::{cuda_context, ofi, ucx};
use crate::{Answer, Class, Code, Finding, Severity};
use facts::{Btl, Facts, Mtl, Quirk};
use strum::IntoEnumIterator;

pub(super) fn judge(
    facts: &Facts,
    cuda_support: Answer,
    gpu: Answer,
    findings: &mut Vec<Finding>,
) -> (Answer, String) {
    let Some(pml) = facts.winner.as_deref() else {
        return (Answer::No, String::new());
    };
    let (answer, carriers) = match (pml, &facts.mtl) {
        ("ob1", _) => ob1(facts, cuda_support, findings),
        ("ucx", _) => {
            ucx::explain(facts, gpu, findings);
            let present =
                |name: &&str| facts.ucx_context().is_some_and(|context| context.has(name));
            (
                ucx::sees_cuda(facts),
                ["cuda_copy", "cuda_ipc", "gdr_copy"]
                    .into_iter()
                    .filter(present)
                    .collect(),
            )
        }
        ("cm", Some(mtl)) => (
            cm(facts, mtl, cuda_support, findings),
            vec![mtl.name.as_str()],
        ),
        _ => {
            findings.push(Finding::new(
                Code::PmlUnknown,
                format!("nothing is known of how pml/{pml} treats device memory"),
            ));
            (Answer::Unknown, Vec::new())
        }
    };
    (
        answer,
        if carriers.is_empty() {
            pml.into()
        } else {
            format!("{pml}/{}", carriers.join(","))
        },
    )
}

/// The BTLs that reach ranks on this host, or on other hosts: of those that can, the most exclusive.
pub(super) fn carriers(facts: &Facts, local: bool) -> Vec<&str> {
    let needed = if local {
        facts.job.shares_host()
    } else {
        facts.job.spans_hosts()
    };
    let reaches = |btl: &&Btl| {
        let is_in_reach = match components::btl(&btl.name).reach {
            Reach::OwnProcess => false,
            Reach::OwnHost => local,
            Reach::Network => true,
        };
        needed && btl.sends && is_in_reach
    };
    let best = facts
        .btls
        .iter()
        .filter(reaches)
        .map(|btl| btl.exclusivity)
        .max();
    facts
        .btls
        .iter()
        .filter(reaches)
        .filter(|btl| Some(btl.exclusivity) == best)
        .map(|btl| btl.name.as_str())
        .collect()
}

fn ob1<'a>(
    facts: &'a Facts,
    cuda_support: Answer,
    findings: &mut Vec<Finding>,
) -> (Answer, Vec<&'a str>) {
    let list = facts.setting("btl");
    let local = carriers(facts, true);
    if facts.job.shares_host()
        && local.is_empty()
        && list.list().admits("smcuda")
        && let Some(mut finding) = cuda_context::without_context(
            facts,
            &format!("{list} leaves no other path between these ranks"),
        )
    {
        (finding.severity, finding.affects) = (Severity::Error, Class::iter().collect());
        findings.push(finding.because(&list));
        return (Answer::No, Vec::new());
    }
    let mut used = [local, carriers(facts, false)].concat();
    used.dedup();
    if used.is_empty() {
        used.push("self");
    }
    let handles = |name: &str| components::btl(name).handles_device_memory;
    let Some(doubtful) = used
        .iter()
        .find(|name| facts.has(Quirk::AcceleratorFramework) && handles(name) != Answer::Yes)
    else {
        return (cuda_support, used);
    };
    let mut finding = Finding::new(
        Code::BtlIgnoresDeviceMemory,
        format!("btl/{doubtful} carries messages, and does not check for device memory"),
    )
    .because(&list);
    let answer = handles(doubtful);
    if answer == Answer::No {
        finding.severity = Severity::Error;
    }
    let replaceable = facts.btl("tcp").is_some();
    findings.push(if replaceable {
        finding.set(&list, list.list().excluding(doubtful))
    } else {
        finding
    });
    (cuda_support.and(answer), used)
}

fn cm(facts: &Facts, mtl: &Mtl, cuda_support: Answer, findings: &mut Vec<Finding>) -> Answer {
    // From 5 on, cm declares a device buffer to the provider or copies it through the host, unless
    // the MTL has told it not to look at buffers (`pml_cm_request.h`, 5.0.10).
    let stages = facts.has(Quirk::AcceleratorFramework) && !mtl.unclassified;
    let provider = match mtl.name == "ofi" && mtl.direct && facts.cuda_support.built {
        true => ofi::uses_device_pointers(facts, findings),
        false => Answer::Yes,
    };
    if provider == Answer::No || (stages && cuda_support == Answer::Yes) {
        return provider;
    }
    let switch = facts.setting("PSM2_CUDA");
    if mtl.name == "psm2" && switch.flag() != Some(true) {
        findings.push(
            Finding::new(
                Code::Psm2CudaOff,
                "PSM2_CUDA is not 1, so libpsm2 takes every pointer for host memory",
            )
            .because(&switch),
        );
        return Answer::No;
    }
    if mtl.name == "ofi" && ofi::provider_is_host_only(facts, mtl) {
        if !stages {
            findings.push(ofi::without_device_support(facts));
        }
        return Answer::No;
    }
    findings.push(Finding::new(
        Code::MtlUndetermined,
        format!(
            "mtl/{} hands device pointers to its library, which may or may not cope",
            mtl.name
        ),
    ));
    Answer::Unknown
}

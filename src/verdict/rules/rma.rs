//! One-sided calls. The component is chosen for each window, so we foresee the bids for a window
//! made by `MPI_Win_create` over device memory.

use super::components::{self, Osc};
use super::ucx;
use crate::{Answer, Code, Finding};
use facts::{Component, Facts, Quirk, UcxMatch};
use std::cmp::Reverse;

/// osc/pt2pt's bid (`osc_pt2pt_component.c`, 4.1.6), and osc/ucx's without a listed device
/// (`osc_ucx_component.c`, 5.0.10).
const PT2PT_PRIORITY: i32 = 10;
const DEMOTED_UCX_PRIORITY: i32 = 9;

pub(super) struct OneSided {
    pub rma: Answer,
    pub accumulate: Answer,
    /// Whether the component that takes a device window also takes a host window and a dynamic one.
    pub serves_host_windows: bool,
}

struct Bid<'a> {
    name: &'a str,
    priority: i32,
    /// False where the component may decline when the time comes.
    certain: bool,
    rma: Answer,
    accumulate: Answer,
}

fn bid<'a>(
    facts: &Facts,
    component: &'a Component,
    cuda_support: Answer,
    p2p: Answer,
) -> Option<Bid<'a>> {
    let priority = component.priority.unwrap_or(i32::MAX);
    let fails = Bid {
        name: &component.name,
        priority,
        certain: true,
        rma: Answer::No,
        accumulate: Answer::No,
    };
    let unknown = Bid {
        rma: Answer::Unknown,
        accumulate: Answer::Unknown,
        certain: false,
        ..fails
    };
    let has_accelerator = facts.has(Quirk::AcceleratorFramework);
    match components::osc(&component.name) {
        Osc::NeverBids => None,
        // With Open MPI's CUDA support off, it does not notice device memory, and takes the window.
        Osc::OverBtls if cuda_support != Answer::Yes => {
            let has_btl = if has_accelerator {
                !facts.btls.is_empty()
            } else {
                facts.btl("vader").is_some()
            };
            Some(Bid {
                certain: has_btl && cuda_support == Answer::No,
                ..fails
            })
        }
        Osc::OverBtls => {
            (has_accelerator && facts.btls.iter().any(|btl| btl.device_rdma)).then_some(unknown)
        }
        Osc::OverPml => Some(Bid {
            priority: PT2PT_PRIORITY,
            rma: cuda_support
                .and(p2p)
                .and((!facts.job.thread_multiple).into()),
            ..fails
        }),
        // In 4.x it has settled its priority by now; from 5 on it does so at the first window.
        Osc::OverUcx => {
            let bid = Bid {
                rma: ucx::one_sided(facts).and(ucx::sees_cuda(facts)),
                ..fails
            };
            match facts.ucx_context().map(|context| context.matched) {
                Some(UcxMatch::Nothing) if has_accelerator => None,
                Some(UcxMatch::TransportOnly)
                    if has_accelerator && !facts.setting("osc_ucx_priority").is_set() =>
                {
                    Some(Bid {
                        priority: DEMOTED_UCX_PRIORITY,
                        ..bid
                    })
                }
                seen => Some(Bid {
                    certain: seen.is_some() || !has_accelerator,
                    ..bid
                }),
            }
        }
        Osc::Unknown => Some(unknown),
    }
}

pub(super) fn judge(
    facts: &Facts,
    cuda_support: Answer,
    p2p: Answer,
    findings: &mut Vec<Finding>,
) -> OneSided {
    let mut bids: Vec<Bid> = facts
        .osc
        .iter()
        .filter_map(|component| bid(facts, component, cuda_support, p2p))
        .filter(|bid| bid.priority >= 0)
        .collect();
    facts::sort_short_list(&mut bids, |bid| Reverse(bid.priority));
    let sure = bids.iter().position(|bid| bid.certain);
    let contenders = &bids[..sure.map_or(bids.len(), |last| last + 1)];
    let combined = |answer: fn(&Bid) -> Answer| {
        let nobody = sure.is_none().then_some(Answer::No);
        contenders
            .iter()
            .map(answer)
            .chain(nobody)
            .reduce(Answer::either)
            .unwrap_or(Answer::No)
    };
    let result = OneSided {
        rma: combined(|bid| bid.rma),
        accumulate: combined(|bid| bid.accumulate),
        serves_host_windows: contenders
            .first()
            .is_some_and(|bid| bid.certain && outbids_osc_rdma(facts, bid)),
    };

    let names = contenders
        .iter()
        .map(|bid| format!("osc/{}", bid.name))
        .collect::<Vec<_>>()
        .join(" or ");
    let finding = match result.rma {
        Answer::No => Some(unsupported(facts, contenders, &names)),
        Answer::Unknown => Some(Finding::new(
            Code::RmaUndetermined,
            format!(
                "a device window may go to {names}; whether that works shows only when the window is made"
            ),
        )),
        Answer::Yes => None,
    };
    findings.extend(finding.map(|finding| match finding.fix.env.is_empty() {
        true => through_pt2pt(facts, cuda_support.and(p2p), finding),
        false => finding,
    }));
    if result.accumulate == Answer::No {
        findings.push(Finding::new(
            Code::AccumulateUnsupported,
            "MPI_Accumulate does its arithmetic on the CPU",
        ));
    }
    result
}

/// osc/rdma bids for every window in host memory.
fn outbids_osc_rdma(facts: &Facts, bid: &Bid) -> bool {
    let rdma = facts.osc.iter().find(|component| component.name == "rdma");
    rdma.is_none_or(|rdma| rdma.priority.is_some_and(|theirs| theirs < bid.priority))
}

/// 4.x's osc/pt2pt sends each Put and Get as a message, so it works wherever messages do.
fn through_pt2pt(facts: &Facts, messages: Answer, finding: Finding) -> Finding {
    let list = facts.setting("osc");
    let is_running = facts.osc.iter().any(|component| component.name == "pt2pt");
    let is_available = facts.has(Quirk::OscPt2pt) && (is_running || !list.list().admits("pt2pt"));
    if is_available && messages == Answer::Yes && !facts.job.thread_multiple {
        // MPI_Win_allocate_shared needs osc/sm.
        finding
            .because(&list)
            .advise("Let osc/pt2pt take the window.")
            .set(&list, "sm,pt2pt")
    } else {
        finding
    }
}

fn unsupported(facts: &Facts, contenders: &[Bid], names: &str) -> Finding {
    let message = match contenders.first() {
        None => "no one-sided component accepts a window in device memory".into(),
        Some(bid) if bid.name == "pt2pt" && facts.job.thread_multiple => {
            "osc/pt2pt refuses to run under MPI_THREAD_MULTIPLE".into()
        }
        Some(bid) if bid.name == "ucx" && ucx::refuses_windows(facts) => {
            "under MPI_THREAD_MULTIPLE, osc/ucx needs a UCX built with --enable-mt".into()
        }
        Some(_) => format!("a device window goes to {names}, which takes it for host memory"),
    };
    let finding = Finding::new(Code::RmaUnsupported, message);
    let usable = facts
        .ucx_context()
        .is_some_and(|context| context.matched != UcxMatch::Nothing);
    let sees_cuda = usable && ucx::sees_cuda(facts) == Answer::Yes;
    let excluded = ucx::excluded_by_tls(facts);
    if ucx::one_sided(facts) != Answer::Yes || !(sees_cuda || excluded.is_some()) {
        return finding;
    }
    let (list, priority) = (facts.setting("osc"), facts.setting("osc_ucx_priority"));
    let above = contenders
        .first()
        .map_or(0, |bid| bid.priority)
        .max(PT2PT_PRIORITY)
        .saturating_add(1);
    let mut changes = vec![(&priority, above.to_string())];
    if !list.list().admits("ucx") {
        changes.push((&list, list.list().admitting(&["ucx"]).to_string()));
    }
    let mut finding = finding
        .because(&list)
        .advise("Let osc/ucx take the window.");
    if let Some(cause) = excluded {
        finding.message += &format!(": {}", cause.message);
        (finding.source, finding.fix.env) = (cause.source, cause.fix.env);
    }
    finding.set_all(&changes)
}

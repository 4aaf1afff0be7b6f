//! Who won PML selection, and why the others did not.

use super::ucx;
use crate::{Answer, Class, Code, Finding, PmlResult, Severity};
use facts::{Candidate, DOUBTFUL_UCX_LINE, Facts, Outcome, UcxMatch};
use strum::IntoEnumIterator;

pub(super) fn judge(facts: &Facts, findings: &mut Vec<Finding>) -> Vec<PmlResult> {
    let ucx = facts.candidate("ucx").filter(|_| !facts.won("ucx"));
    let mut losses = ucx
        .map(|pml| why_ucx_lost(facts, &pml.outcome))
        .unwrap_or_default();
    let describe = |pml: &Candidate| PmlResult {
        name: pml.name.clone(),
        priority: pml.bid(),
        lost_because: (!facts.won(&pml.name)).then(|| match losses.first() {
            Some(loss) if pml.name == "ucx" => loss.code.page().brief.into(),
            _ => in_brief(&pml.outcome).into(),
        }),
    };
    let results = facts.candidates.iter().map(describe).collect();
    if facts.winner.is_none() {
        abort(facts, &mut losses);
    }
    findings.append(&mut losses);
    results
}

fn in_brief(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Excluded => "excluded by the pml parameter",
        Outcome::NotBuilt => "not built",
        Outcome::LoadFailed(_) => "did not load",
        Outcome::OpenFailed => "did not open",
        Outcome::NotAsked => "not asked",
        Outcome::Declined => "declined",
        Outcome::Offered(_) => "outbid",
    }
}

/// With no winner, what made pml/ucx lose is what ends the job.
fn abort(facts: &Facts, losses: &mut Vec<Finding>) {
    losses.retain(|loss| loss.code != Code::UcxExcluded);
    for loss in losses.iter_mut() {
        loss.severity = Severity::Error;
        loss.affects = Class::iter().collect();
    }
    let list = facts.setting("pml");
    let finding = Finding::new(Code::NoPml, format!("no PML that {list} allows can run"))
        .because_of_list(&list);
    let ob1_is_excluded = facts
        .candidate("ob1")
        .is_some_and(|pml| matches!(pml.outcome, Outcome::Excluded | Outcome::NotAsked));
    let curable = !losses.is_empty() && losses.iter().all(|loss| !loss.fix.env.is_empty());
    losses.push(match ob1_is_excluded && !curable {
        true => finding
            .advise("Mend the cause, or use pml/ob1.")
            .set(&list, "ob1"),
        false => finding,
    });
}

fn why_ucx_lost(facts: &Facts, outcome: &Outcome) -> Vec<Finding> {
    let ucx = facts.ucx.as_ref();
    let name = ucx.map_or("UCX".into(), ToString::to_string);
    let list = facts.setting("pml");
    vec![match outcome {
        Outcome::Excluded | Outcome::NotAsked => {
            Finding::new(Code::UcxExcluded, format!("{list} leaves out pml/ucx")).because(&list)
        }
        Outcome::NotBuilt => Finding::new(Code::UcxNotBuilt, "this Open MPI has no pml/ucx"),
        Outcome::LoadFailed(file) => {
            Finding::new(Code::UcxLoadFailed, format!("{file} did not load"))
                .with_load_error(facts, file)
        }
        Outcome::OpenFailed if ucx.is_some_and(|ucx| (ucx.version.0, ucx.version.1) == (1, 8)) => {
            Finding::new(Code::UcxVersionRefused, format!("Open MPI refuses {name}"))
        }
        Outcome::OpenFailed => init_failed(facts, &name),
        Outcome::Declined => return why_ucx_declined(facts, &name),
        Outcome::Offered(priority) => outbid(facts, *priority),
    }]
}

fn init_failed(facts: &Facts, name: &str) -> Finding {
    let message = format!("{name} could not read its settings or create a context");
    let (finding, list) = (
        Finding::new(Code::UcxInitFailed, message),
        facts.setting("UCX_TLS"),
    );
    let line = facts.setting(DOUBTFUL_UCX_LINE);
    match list.tidied() == list {
        true if line.is_set() => finding.because(&line).advise(format!(
            "Correct {line}: in ucx.conf, quotes are part of the value, and a comment after it starts with a semicolon."
        )),
        true => finding,
        false => finding
            .because_of_list(&list)
            .set(&list, list.tidied().value),
    }
}

fn matched(facts: &Facts) -> UcxMatch {
    facts
        .ucx_context()
        .map(|context| context.matched)
        .unwrap_or_default()
}

fn why_ucx_declined(facts: &Facts, name: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    let unlisted = matched(facts) == UcxMatch::Nothing;
    let threads = facts.ucx.as_ref().and_then(|ucx| ucx.multi_threaded);
    // A UCX too old to be asked has shown it by failing once its transports had passed.
    if facts.job.thread_multiple && !threads.unwrap_or(unlisted) {
        findings.push(Finding::new(
            Code::UcxNoThreadMultiple,
            format!(
                "the program asks for MPI_THREAD_MULTIPLE, but {name} was built without --enable-mt"
            ),
        ));
    }
    // cuda_ipc is on Open MPI's list (`common_ucx.c`, 5.0.10), so a UCX_TLS
    // from a CPU job can be all that ends this one.
    if unlisted
        && facts.winner.is_none()
        && facts.setting("pml_ucx_tls").list().admits("cuda_ipc")
        && let Some(excluded) = ucx::excluded_by_tls(facts)
    {
        findings.push(excluded);
    } else if unlisted {
        let list = facts.setting("pml_ucx_tls");
        let finding = Finding::new(
            Code::UcxNoListedTransport,
            "UCX has none of the transports that pml_ucx_tls lists",
        )
        .because(&list);
        findings.push(if findings.is_empty() {
            lift_lists(facts, finding)
        } else {
            finding
        });
    }
    if findings.is_empty() {
        findings.push(Finding::new(
            Code::UcxWorkerFailed,
            format!("{name} could not create a worker or publish its address"),
        ));
    }
    findings
}

fn outbid(facts: &Facts, priority: i32) -> Finding {
    if matched(facts) == UcxMatch::TransportOnly {
        let list = facts.setting("pml_ucx_devices");
        let message = format!(
            "no UCX device has a driver that {list} lists, so pml/ucx bids only {priority}"
        );
        return lift_lists(
            facts,
            Finding::new(Code::UcxNoListedDevice, message).because(&list),
        );
    }
    let bids = facts.candidates.iter().filter_map(Candidate::bid);
    let best = bids.max().unwrap_or(priority).max(0);
    let setting = facts.setting("pml_ucx_priority");
    let finding = Finding::new(
        Code::UcxOutbid,
        format!("pml/ucx bid {priority}, and the best bid was {best}"),
    )
    .because(&setting);
    only_if_ucx_would_work(facts, finding, |finding| {
        finding.set(&setting, best.saturating_add(1))
    })
}

fn lift_lists(facts: &Facts, finding: Finding) -> Finding {
    let lists = [
        facts.setting("pml_ucx_tls"),
        facts.setting("pml_ucx_devices"),
    ];
    only_if_ucx_would_work(facts, finding, |finding| {
        finding.set_all(&lists.each_ref().map(|list| (list, "any".into())))
    })
}

/// Helping a UCX without CUDA support to win would break device transfers that work now.
fn only_if_ucx_would_work(
    facts: &Facts,
    finding: Finding,
    fix: impl FnOnce(Finding) -> Finding,
) -> Finding {
    let context = facts.ucx_context();
    let lacks_easybuild_module =
        context.is_some_and(|context| context.from_easybuild && context.cuda_module_file.is_none());
    match (ucx::sees_cuda(facts), &facts.ucx) {
        (Answer::Yes, _) => fix(finding),
        (_, Some(ucx)) if lacks_easybuild_module => finding.advise(ucx::easybuild_advice(ucx)),
        _ => finding.advise(
            "Leave pml/ucx out: as it is set up here, it would not recognise device memory.",
        ),
    }
}

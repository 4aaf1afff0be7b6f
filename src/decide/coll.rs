//! Collectives. For each operation the component of highest priority that offers it is used.

use super::{Answer, Code, Finding};
use crate::facts::{Component, Facts, List};
use std::cmp::Reverse;

pub(super) struct Collectives {
    pub movement: Answer,
    pub reduce: Answer,
    pub ireduce: Answer,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// Moves data by the PML and the engine, and does arithmetic on the CPU.
    Plain,
    /// Likewise, for non-blocking and persistent calls.
    NonBlocking,
    /// Does things its own way, which we cannot see.
    Opaque,
    /// Copies a reduction's buffers to the host and passes it on.
    Staging,
}

/// `None` for a component that passes everything on, or that this job will not use.
fn kind(facts: &Facts, component: &Component) -> Option<Kind> {
    // These stand aside at priority 0, their default.
    let idle_at_zero = ["adapt", "sm", "xhc", "acoll", "han"].contains(&component.name.as_str());
    if !component.enabled
        || component
            .priority
            .is_some_and(|priority| priority < i32::from(idle_at_zero))
    {
        return None;
    }
    match component.name.as_str() {
        "self" | "inter" | "sync" | "monitoring" | "ftagree" => None,
        "han" if !facts.job.spans_hosts() => None,
        "basic" | "tuned" | "han" | "adapt" | "sm" => Some(Kind::Plain),
        "libnbc" => Some(Kind::NonBlocking),
        "cuda" | "accelerator" => Some(Kind::Staging),
        _ => Some(Kind::Opaque),
    }
}

fn priority(component: &Component) -> i32 {
    component.priority.unwrap_or(i32::MAX)
}

pub(super) fn judge(
    facts: &Facts,
    engine: Answer,
    p2p: Answer,
    findings: &mut Vec<Finding>,
) -> Collectives {
    let mut ranked: Vec<(&Component, Kind)> = facts
        .coll
        .iter()
        .filter_map(|component| Some((component, kind(facts, component)?)))
        .collect();
    ranked.sort_unstable_by_key(|(component, kind)| (Reverse(priority(component)), *kind));
    let first = |kinds: &[Kind]| {
        ranked
            .iter()
            .copied()
            .find(|(_, kind)| kinds.contains(kind))
    };
    let opaque = first(&[Kind::Opaque]).map(|(component, _)| component);
    // In a tie, either may come first.
    let in_charge_over = |kind| {
        opaque.filter(|opaque| {
            first(&[kind]).is_none_or(|(other, _)| priority(opaque) >= priority(other))
        })
    };

    let moves = in_charge_over(Kind::Plain);
    let non_blocking = in_charge_over(Kind::NonBlocking);
    let staging = first(&[Kind::Staging]).map(|(component, _)| component);
    let rival = first(&[Kind::Plain, Kind::Opaque]);
    let stages = match (staging, rival) {
        (None, _) => Answer::No,
        (Some(staging), Some((rival, _))) if priority(rival) == priority(staging) => {
            Answer::Unknown
        }
        (Some(staging), Some((rival, _))) => (priority(staging) > priority(rival)).into(),
        (Some(_), None) => Answer::Yes,
    };
    // One value for the list, whichever findings ask for a change.
    let list = facts.setting("coll");
    let offloaded = moves.or(non_blocking);
    let mut fixed = offloaded.map_or(list.list(), |component| {
        list.list().excluding(&component.name)
    });
    if facts.engine.built {
        fixed = fixed.admitting(&[staging_name(facts)]);
    }
    if facts.engine.built && stages != Answer::Yes && moves.is_none() {
        findings.extend(not_staged(
            facts,
            staging.zip(rival.map(|(rival, _)| rival)),
            &fixed,
        ));
    }
    let otherwise = |opaque: Option<_>, plain| {
        if opaque.is_some() {
            Answer::Unknown
        } else {
            plain
        }
    };
    let collectives = Collectives {
        movement: otherwise(
            moves,
            p2p.and(engine).and(otherwise(non_blocking, Answer::Yes)),
        ),
        reduce: stages.and(engine).max(otherwise(moves, Answer::No)),
        ireduce: otherwise(non_blocking, Answer::No),
    };
    if let Some(component) = offloaded {
        let what = if moves.is_none() {
            "non-blocking collectives"
        } else if collectives.reduce == Answer::Yes {
            "collectives that move data"
        } else {
            "collectives, reductions included"
        };
        let message = format!(
            "coll/{} is in charge of {what}, and does not say whether it handles device memory",
            component.name
        );

        findings.push(
            Finding::new(Code::CollOffloaded, message)
                .because(&facts.setting(&format!("coll_{}_priority", component.name)))
                .set(&list, fixed),
        );
    }
    collectives
}

fn staging_name(facts: &Facts) -> &'static str {
    if facts.since(6, 0, 0) {
        "accelerator"
    } else {
        "cuda"
    }
}

fn not_staged(
    facts: &Facts,
    outranked: Option<(&Component, &Component)>,
    fixed: &List,
) -> Option<Finding> {
    let name = staging_name(facts);
    let own = facts.setting(&format!("coll_{name}_priority"));
    let list = facts.setting("coll");
    let others = facts
        .coll
        .iter()
        .filter(|component| component.name != name && kind(facts, component).is_some());
    let above_all = others
        .filter_map(|component| component.priority)
        .max()
        .unwrap_or(0)
        .saturating_add(1);
    Some(if let Some((_, rival)) = outranked {
        let theirs = facts.setting(&format!("coll_{}_priority", rival.name));
        let message = format!(
            "coll/{} ({theirs}) reduces on the CPU before coll/{name} ({own}) can copy to the host",
            rival.name
        );
        Finding::new(Code::CollCudaOutranked, message)
            .because(if own.is_set() { &own } else { &theirs })
            .set(&own, above_all)
    } else if own.is_set() {
        Finding::new(
            Code::CollCudaOutranked,
            format!("{own} switches coll/{name} off"),
        )
        .because(&own)
        .set(&own, above_all)
    } else if !list.list().admits(name) {
        Finding::new(
            Code::CollCudaExcluded,
            format!("{list} leaves out coll/{name}, which copies reductions to the host"),
        )
        .because(&list)
        .set(&list, fixed)
    } else if facts.coll.is_empty() {
        // Selection aborted before the framework opened.
        return None;
    } else {
        Finding::new(
            Code::CollCudaMissing,
            format!("coll/{name} is not installed or did not load"),
        )
    })
}

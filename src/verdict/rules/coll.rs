//! Collectives. For each operation the component of highest priority that offers it is used.

use crate::{Answer, Code, Finding};
use facts::{Component, Facts, List, Quirk};
use std::cmp::Reverse;

pub(super) struct Collectives {
    pub movement: Answer,
    pub reduce: Answer,
    pub ireduce: Answer,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// Moves data by the PML and the cuda_support, and does arithmetic on the CPU.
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
        "hcoll" | "ucc" if facts.job.size < 2 => None,
        "basic" | "tuned" | "han" | "adapt" | "sm" => Some(Kind::Plain),
        "libnbc" => Some(Kind::NonBlocking),
        "cuda" | "accelerator" => Some(Kind::Staging),
        _ => Some(Kind::Opaque),
    }
}

fn priority(component: &Component) -> i32 {
    component.priority.unwrap_or(i32::MAX)
}

/// The components that this job uses, from the highest priority down.
struct Ranking<'a>(Vec<(&'a Component, Kind)>);

impl<'a> Ranking<'a> {
    fn new(facts: &'a Facts) -> Self {
        let mut ranked: Vec<(&Component, Kind)> = facts
            .coll
            .iter()
            .filter_map(|component| Some((component, kind(facts, component)?)))
            .collect();
        ranked.sort_unstable_by_key(|(component, kind)| (Reverse(priority(component)), *kind));
        Self(ranked)
    }

    fn first(&self, kinds: &[Kind]) -> Option<&'a Component> {
        let found = self.0.iter().find(|(_, kind)| kinds.contains(kind));
        found.map(|(component, _)| *component)
    }

    /// The opaque components that take the calls of that kind. In a tie, either may come first.
    fn opaque_over(&self, other: Kind) -> Vec<&'a Component> {
        let least = self.first(&[other]).map_or(i32::MIN, priority);
        self.0
            .iter()
            .filter(|(component, kind)| *kind == Kind::Opaque && priority(component) >= least)
            .map(|(component, _)| *component)
            .collect()
    }

    /// Whether a reduction is copied to the host before one of these kinds gets it.
    fn stages_before(&self, kinds: &[Kind]) -> Answer {
        match (self.first(&[Kind::Staging]), self.first(kinds)) {
            (None, _) => Answer::No,
            (Some(staging), Some(rival)) if priority(rival) == priority(staging) => Answer::Unknown,
            (Some(staging), Some(rival)) => (priority(staging) > priority(rival)).into(),
            (Some(_), None) => Answer::Yes,
        }
    }
}

pub(super) fn judge(
    facts: &Facts,
    cuda_support: Answer,
    p2p: Answer,
    findings: &mut Vec<Finding>,
) -> Collectives {
    let ranking = Ranking::new(facts);
    let moves = ranking.opaque_over(Kind::Plain);
    let non_blocking = ranking.opaque_over(Kind::NonBlocking);
    let offloaded = [&moves[..], &non_blocking].concat();
    // What these do not offer still goes to Open MPI's own components.
    let may_offer = |lacking: &[&str]| {
        let mut names = moves.iter().map(|component| component.name.as_str());
        names.any(|name| !lacking.contains(&name))
    };
    let (may_gather, may_scan) = (may_offer(&["hcoll"]), may_offer(&["hcoll", "ucc"]));
    let doubt_if = |doubt: bool, otherwise| if doubt { Answer::Unknown } else { otherwise };

    let stages = ranking.stages_before(&[Kind::Plain, Kind::Opaque]);
    let stages_scan = ranking.stages_before(&[Kind::Plain]);
    let scan = doubt_if(may_scan, stages_scan.and(cuda_support));
    let offloaded_reduce = doubt_if(!moves.is_empty(), Answer::No).and(scan);
    let mut collectives = Collectives {
        movement: doubt_if(may_gather, p2p.and(cuda_support))
            .and(doubt_if(!offloaded.is_empty(), Answer::Yes)),
        reduce: stages.and(cuda_support).max(offloaded_reduce),
        ireduce: doubt_if(!non_blocking.is_empty(), Answer::No),
    };

    // One value for the list, whichever findings ask for a change.
    let list = facts.setting("coll");
    let fixed = offloaded
        .iter()
        .fold(list.list(), |list, component| {
            list.excluding(&component.name)
        })
        .admitting(&[staging_name(facts)]);
    if facts.cuda_support.built && !may_scan && stages_scan != Answer::Yes {
        let rival = ranking
            .first(&[Kind::Staging])
            .and(ranking.first(&[Kind::Plain]));
        findings.extend(not_staged(facts, rival, &fixed));
    }
    if let Some(finding) = host_memory_only(facts) {
        collectives.reduce = Answer::No;
        findings.push(finding);
    }
    if let Some(component) = offloaded.first() {
        let what = if moves.is_empty() {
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
        let finding = Finding::new(Code::CollOffloaded, message)
            .because(&facts.setting(&format!("coll_{}_priority", component.name)));
        findings.push(match facts.cuda_support.built {
            true => finding.set(&list, fixed),
            false => finding.advise("Try it with ompi-cuda-info verify."),
        });
    }
    collectives
}

/// From 6 on, a job can promise to use no device memory, and coll/accelerator then stands aside.
fn host_memory_only(facts: &Facts) -> Option<Finding> {
    let kinds = facts.setting("OMPI_MCA_mpi_memory_alloc_kinds");
    let has_cuda = kinds.value.to_ascii_lowercase().contains("cuda");
    (facts.has(Quirk::MemoryAllocKinds) && kinds.is_set() && !has_cuda).then(|| {
        let message = format!("{kinds} names no CUDA memory, which switches coll/accelerator off");
        Finding::new(Code::CollCudaExcluded, message)
            .because(&kinds)
            .unset(&kinds)
    })
}

fn staging_name(facts: &Facts) -> &'static str {
    if facts.has(Quirk::CollAccelerator) {
        "accelerator"
    } else {
        "cuda"
    }
}

fn not_staged(facts: &Facts, outranked_by: Option<&Component>, fixed: &List) -> Option<Finding> {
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
    Some(if let Some(rival) = outranked_by {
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

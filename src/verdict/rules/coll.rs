//! Collectives. For each operation the component of highest priority that offers it is used
//! (`coll_base_comm_select.c`, 5.0.10).

use super::components::{self, Coll, CollRole, Serves};
use crate::{Answer, Code, Finding};
use facts::{Component, Facts, List, Quirk};
use std::cmp::Reverse;

pub(super) struct Collectives {
    pub movement: Answer,
    pub reduce: Answer,
    pub ireduce: Answer,
}

/// `None` for a component that passes everything on, or that this job will not use.
fn role(facts: &Facts, component: &Component) -> Option<CollRole> {
    let known = components::coll(&component.name);
    let serves_job = match known.serves {
        Serves::AnyJob => true,
        Serves::SeveralRanks => facts.job.size > 1,
        Serves::SeveralHosts => facts.job.spans_hosts(),
    };
    let runs = component.enabled && serves_job && priority(component) >= known.least_priority;
    (runs && known.role != CollRole::PassesOn).then_some(known.role)
}

fn priority(component: &Component) -> i32 {
    component.priority.unwrap_or(i32::MAX)
}

/// The components that this job uses, from the highest priority down.
struct Ranking<'a>(Vec<(&'a Component, CollRole)>);

impl<'a> Ranking<'a> {
    fn new(facts: &'a Facts) -> Self {
        let mut ranked: Vec<(&Component, CollRole)> = facts
            .coll
            .iter()
            .filter_map(|component| Some((component, role(facts, component)?)))
            .collect();
        facts::sort_short_list(&mut ranked, |(component, role)| {
            (Reverse(priority(component)), *role)
        });
        Self(ranked)
    }

    fn first(&self, roles: &[CollRole]) -> Option<&'a Component> {
        let found = self.0.iter().find(|(_, role)| roles.contains(role));
        found.map(|(component, _)| *component)
    }

    /// The external components that take the calls of that role. In a tie, either may come first.
    fn external_over(&self, other: CollRole) -> Vec<&'a Component> {
        let least = self.first(&[other]).map_or(i32::MIN, priority);
        self.0
            .iter()
            .filter(|(component, role)| *role == CollRole::External && priority(component) >= least)
            .map(|(component, _)| *component)
            .collect()
    }

    /// Whether a reduction is copied to the host before one of these roles gets it.
    fn stages_before(&self, roles: &[CollRole]) -> Answer {
        match (self.first(&[CollRole::Staging]), self.first(roles)) {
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
    let moves = ranking.external_over(CollRole::Blocking);
    let non_blocking = ranking.external_over(CollRole::NonBlocking);
    let offloaded = [&moves[..], &non_blocking].concat();
    // What these do not offer still goes to Open MPI's own components.
    let may_offer = |has: fn(Coll) -> bool| {
        let mut known = moves.iter().map(|found| components::coll(&found.name));
        known.any(has)
    };
    let may_gather = may_offer(|known| known.has_gather);
    let may_scan = may_offer(|known| known.has_scan);
    let doubt_if = |doubt: bool, otherwise| if doubt { Answer::Unknown } else { otherwise };

    let stages = ranking.stages_before(&[CollRole::Blocking, CollRole::External]);
    let stages_scan = ranking.stages_before(&[CollRole::Blocking]);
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
            .first(&[CollRole::Staging])
            .and(ranking.first(&[CollRole::Blocking]));
        findings.extend(not_staged(facts, rival, &fixed));
    }
    if let Some(finding) = host_memory_only(facts) {
        collectives.reduce = Answer::No;
        findings.push(finding);
    }
    let ucc = offloaded.first().filter(|first| first.name == "ucc");
    let ucc = ucc.filter(|_| facts.ucc.as_ref().is_some_and(|ucc| !ucc.cuda_memory));
    if let Some(ucc) = ucc
        && let Some(finding) = ucc_without_cuda(facts, &ranking, ucc, &mut collectives)
    {
        findings.push(match facts.cuda_support.built {
            true => finding.set(&list, fixed),
            false => finding,
        });
    } else if let Some(component) = offloaded.first() {
        let what = if moves.is_empty() {
            "non-blocking collectives"
        } else if collectives.reduce == Answer::Yes {
            "collectives that move data"
        } else {
            "collectives, reductions included"
        };
        let message = match ucc {
            Some(_) => format!("coll/ucc may run {what}, and has no CUDA support running"),
            None => format!(
                "coll/{} is in charge of {what}, and does not say whether it handles device memory",
                component.name
            ),
        };
        let finding = Finding::new(Code::CollOffloaded, message)
            .because(&facts.setting(&format!("coll_{}_priority", component.name)));
        findings.push(match facts.cuda_support.built {
            true => finding.set(&list, fixed),
            false => finding.advise("Try it with ompi-cuda-info verify."),
        });
    }
    collectives
}

/// Without its CUDA memory component, UCC takes every pointer for host memory (`ucc_mc.c`, UCC
/// 1.3), so whatever it surely runs fails. `None` if it surely runs nothing.
fn ucc_without_cuda(
    facts: &Facts,
    ranking: &Ranking,
    ucc: &Component,
    collectives: &mut Collectives,
) -> Option<Finding> {
    let outranks = |role| {
        let mut rivals = ranking.0.iter().filter(|(rival, _)| rival.name != ucc.name);
        rivals.all(|(rival, its_role)| {
            ![role, CollRole::External].contains(its_role) || priority(rival) < priority(ucc)
        })
    };
    let chosen = facts.setting("coll_ucc_cts");
    let runs = |names: [&str; 2], role| outranks(role) && chosen.list().admits_any(&names);
    let moves = runs(["allgather", "colls"], CollRole::Blocking)
        || runs(["iallgather", "icolls"], CollRole::NonBlocking);
    let reduces = runs(["allreduce", "colls"], CollRole::Blocking) && outranks(CollRole::Staging);
    // coll/libnbc fails too, so it does not matter which of the two runs these.
    if outranks(CollRole::External) {
        collectives.ireduce = Answer::No;
    }
    if !moves && !reduces {
        return None;
    }
    collectives.movement = collectives.movement.and((!moves).into());
    collectives.reduce = collectives.reduce.and((!reduces).into());
    let own = facts.setting("coll_ucc_priority");
    let message = format!(
        "coll/ucc ({own}) runs collectives, but UCC's memory component for CUDA is not running"
    );
    Some(Finding::new(Code::UccWithoutCuda, message).because(&own))
}

/// From 6 on, a job can promise to use no device memory, and coll/accelerator then stands aside
/// (`coll_accelerator_module.c`, 6.0).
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
        .filter(|component| component.name != name && role(facts, component).is_some());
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

//! Turns facts into a verdict. Pure: no I/O and no foreign calls.

use super::{
    btl_settings, coll, cuda_support, fallback, forwarding, gaps, gpu, memory, p2p, rma, selection,
    smcuda, speed,
};
use crate::calls::{Coverage, Setup};
use crate::{Answer, Class, Code, Finding, Verdict};
use facts::Facts;

/// Each layer is judged whatever the others say, so that one round of fixes covers every cause.
pub fn decide(facts: &Facts) -> Verdict {
    if facts.version.is_none() {
        let message = format!(
            "cannot vouch for the internals of {}",
            if facts.library.is_empty() {
                "this MPI"
            } else {
                &facts.library
            }
        );
        let mut verdict = Verdict::unknown(Finding::new(Code::UnsupportedOpenMpi, message));
        verdict.findings.extend(fallback::unavailable(facts));
        return verdict;
    }
    let findings = &mut Vec::new();
    let gpu = gpu::judge(facts, findings);
    let pml_selection = match cuda_support::aborts_start(facts) {
        true => Vec::new(),
        false => selection::judge(facts, findings),
    };
    let cuda_support = cuda_support::judge(facts, findings);
    let (p2p, path) = p2p::judge(facts, cuda_support, gpu, findings);
    let p2p = p2p
        .and(smcuda::judge(facts, findings))
        .and(btl_settings::judge(facts, findings));
    let collectives = coll::judge(facts, cuda_support, p2p, findings);

    // The rest says nothing new when nothing at all can work.
    let possible = gpu.and(facts.winner.is_some().into());
    let details = &mut Vec::new();
    let one_sided = rma::judge(facts, cuda_support, p2p, details);
    let io = gaps::io(facts, cuda_support, details);
    gaps::non_blocking_reductions(collectives.ireduce, details);
    if possible.and(p2p) == Answer::Yes {
        speed::judge(facts, details);
    } else if facts.won("ob1") && facts.cuda_support.built && !facts.cuda_support.requested {
        speed::foresee(facts, findings, details);
    }
    let answer = |class| match class {
        Class::P2p => p2p,
        Class::Datatype => p2p.and(cuda_support),
        Class::Coll => collectives.movement,
        Class::Reduce => collectives.reduce,
        Class::Ireduce => collectives.ireduce,
        Class::Rma => one_sided.rma,
        Class::Accumulate => one_sided.accumulate,
        Class::Io => io,
    };
    let classes = Class::ALL.map(|class| possible.and(answer(class)));
    let setup = Setup {
        facts,
        cuda_support: possible.and(cuda_support),
        p2p,
        one_osc_for_all_windows: one_sided.serves_host_windows,
    };
    let mut native = Coverage::new(classes, &setup);
    native.memory = memory::judge(&setup, possible, &native, details);
    gaps::exceptions(&native, details);
    if possible != Answer::No {
        findings.append(details);
    }
    gaps::name_calls(&native, findings);
    forwarding::add(facts, findings);

    let mut verdict = Verdict {
        memory: native.memory,
        coverage: native,
        native,
        operations: Class::ALL.into_iter().zip(classes).collect(),
        pml: facts.winner.clone().unwrap_or("none".into()),
        path: if possible.and(p2p) == Answer::No {
            "none".into()
        } else {
            path
        },
        pml_selection,
        findings: std::mem::take(findings),
    };
    fallback::apply(&setup, possible, &mut verdict);
    verdict.sort_findings();
    verdict
}

//! Turns facts into a verdict. Pure: no I/O and no foreign calls.

#![forbid(unsafe_code)]

mod catalogue;
mod coll;
mod contest;
mod engine;
mod finding;
mod forwarding;
mod gaps;
mod gpu;
mod p2p;
mod rma;
mod speed;
#[cfg(test)]
mod tests;
mod ucx;
mod verdict;

pub use catalogue::{Code, Page, Severity};
pub use contest::Contestant;
pub use finding::{Finding, Fix};
pub use gpu::{device_is_visible, missing_driver};
pub use verdict::{Answer, Class, Verdict};

use crate::facts::Facts;
use strum::IntoEnumIterator;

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
        return Verdict::unknown(Finding::new(Code::UnsupportedOpenMpi, message));
    }
    let findings = &mut Vec::new();
    let gpu = gpu::judge(facts, findings);
    let contest = contest::judge(facts, findings);
    let engine = engine::judge(facts, findings);
    let (p2p, path) = p2p::judge(facts, engine, gpu, findings);
    let collectives = coll::judge(facts, engine, p2p, findings);

    // The rest says nothing new when nothing at all can work.
    let possible = gpu.and(facts.winner.is_some().into());
    let details = &mut Vec::new();
    let one_sided = rma::judge(facts, engine, p2p, details);
    let io = gaps::io(facts, engine, details);
    gaps::notes(facts, engine, p2p, &collectives, details);
    if possible.and(p2p) == Answer::Yes {
        speed::judge(facts, details);
    } else if facts.won("ob1") && facts.engine.built && !facts.engine.requested {
        speed::foresee(facts, findings, details);
    }
    if possible != Answer::No {
        findings.append(details);
    }
    forwarding::add(facts, findings);
    findings.sort_unstable_by_key(|finding| (finding.severity, finding.code));

    let answer = |class| match class {
        Class::P2p => p2p,
        Class::Datatype => p2p.and(engine),
        Class::Coll => collectives.movement,
        Class::Reduce => collectives.reduce,
        Class::Ireduce => collectives.ireduce,
        Class::Rma => one_sided.rma,
        Class::Accumulate => one_sided.accumulate,
        Class::Io => io,
    };
    Verdict {
        operations: Class::iter()
            .map(|class| (class, possible.and(answer(class))))
            .collect(),
        pml: facts.winner.clone().unwrap_or("none".into()),
        path: if possible.and(p2p) == Answer::No {
            "none".into()
        } else {
            path
        },
        contest,
        findings: std::mem::take(findings),
    }
}

//! What the plugin has to say about a verdict, if anything.

#![forbid(unsafe_code)]

use facts::Facts;
use verdict::render::{self, printable};
use verdict::{Answer, Class, Code, Finding, Severity, Verdict};

fn explain(headline: String, findings: &[&Finding]) -> String {
    findings.iter().fold(headline + "\n", |text, finding| {
        text + &render::finding(finding)
    })
}

fn with_answer(verdict: &Verdict, classes: &[Class], answer: Answer) -> String {
    let names: Vec<&str> = classes
        .iter()
        .filter(|class| verdict.answer(**class) == answer)
        .map(Into::into)
        .collect();
    names.join(", ")
}

pub fn place(facts: &Facts) -> String {
    format!("rank {} on {}", facts.job.rank, printable(&facts.job.host))
}

/// `wanted` is `mpi_warn_on_missing_cuda`, and `allowed` is Open MPI's older switch.
pub fn missing_driver(facts: &Facts, wanted: Option<bool>, allowed: bool) -> Option<String> {
    let finding = verdict::missing_driver(facts)?;
    let expected = facts.cuda_support.built
        && facts.cuda_support.requested
        && verdict::device_is_visible(facts) == Answer::Yes;
    wanted.unwrap_or(allowed && expected).then(|| {
        let headline = format!(
            "device buffers will not work on {}.",
            printable(&facts.job.host)
        );
        explain(headline, &[&finding]) + "  Set mpi_warn_on_missing_cuda=false to silence this."
    })
}

/// What to say when the required classes are not all yes.
pub fn requirement(facts: &Facts, verdict: &Verdict, required: &[Class]) -> String {
    let answer = verdict.all(required);
    let (classes, place) = (with_answer(verdict, required, answer), place(facts));
    let headline = match answer {
        Answer::No => format!(
            "stopping the job, as mpi_require_cuda_support asks: device buffers do not work in {classes} ({place})."
        ),
        _ => format!(
            "mpi_require_cuda_support is set, but it is unknown whether device buffers work in {classes} ({place}); going on."
        ),
    };
    explain(headline, &verdict.causes(required, answer))
}

/// For a user who asked about an Open MPI that we cannot read.
pub fn cannot_tell(verdict: &Verdict) -> String {
    let headline = "it is unknown whether device buffers work in this job; going on.";
    explain(
        headline.into(),
        &verdict.causes(&Class::CORE, Answer::Unknown),
    )
}

pub fn failed_selection(facts: &Facts, verdict: &Verdict) -> String {
    let findings: Vec<_> = verdict
        .problems()
        .filter(|finding| finding.code.is_about_pml_selection())
        .collect();
    explain(
        format!(
            "Open MPI is about to abort, because it can select no PML ({}).",
            place(facts)
        ),
        &findings,
    )
}

/// For an abort after selection, if we know its cause.
pub fn failed_start(facts: &Facts, verdict: &Verdict) -> Option<String> {
    let cause = verdict.problems().find(|finding| {
        finding.code == Code::NoContextAtInit && finding.severity == Severity::Error
    })?;
    let headline = format!("Open MPI is about to abort ({}).", place(facts));
    Some(explain(headline, &[cause]))
}

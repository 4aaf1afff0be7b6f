//! The report as metrics, for the textfile collector of Prometheus's node exporter.

use std::collections::BTreeSet;

use verdict::{Answer, Class, Finding};

use crate::protocol::Plugin;
use crate::survey::Survey;

pub fn report(survey: &Survey) -> String {
    let loads = survey.plugin.as_ref().is_some_and(Plugin::loads);
    metrics(
        |classes| survey.verdict.all(classes),
        &survey.verdict.findings,
    ) + &gauge(
        "plugin_loaded",
        "Whether jobs load the plugin.",
        [(String::new(), loads)],
    )
}

pub fn failure(problems: &[Finding]) -> String {
    metrics(|_| Answer::Unknown, problems)
}

/// Every label value is a name of ours, so none needs escaping.
fn metrics(answer: impl Fn(&[Class]) -> Answer, findings: &[Finding]) -> String {
    let support = answer(&Class::CORE);
    let by_class = |holds: fn(Answer) -> bool| {
        Class::ALL.map(|class| (format!("{{class=\"{class}\"}}"), holds(answer(&[class]))))
    };
    // A set, since the collector refuses a file that has a series twice.
    let findings: BTreeSet<_> = findings
        .iter()
        .map(|found| {
            format!(
                "{{code=\"{}\",severity=\"{}\",owner=\"{}\"}}",
                found.code, found.severity, found.owner
            )
        })
        .collect();
    [
        gauge(
            "support",
            "1 if p2p, datatype, coll and reduce all take CUDA device buffers, else 0.",
            [(String::new(), support == Answer::Yes)],
        ),
        gauge(
            "support_unknown",
            "1 if ompi_cuda_support is 0 only because the answer is not known.",
            [(String::new(), support == Answer::Unknown)],
        ),
        gauge(
            "class_support",
            "1 if this class of operations takes CUDA device buffers, else 0.",
            by_class(|answer| answer == Answer::Yes),
        ),
        gauge(
            "class_support_unknown",
            "1 if the answer for this class is not known.",
            by_class(|answer| answer == Answer::Unknown),
        ),
        gauge(
            "finding",
            "1 for each finding; ompi-cuda-info explain takes its code.",
            findings.into_iter().map(|labels| (labels, true)),
        ),
    ]
    .concat()
}

fn gauge(name: &str, help: &str, series: impl IntoIterator<Item = (String, bool)>) -> String {
    let mut text = format!("# HELP ompi_cuda_{name} {help}\n# TYPE ompi_cuda_{name} gauge\n");
    for (labels, value) in series {
        text += &format!("ompi_cuda_{name}{labels} {}\n", u8::from(value));
    }
    text
}

//! The report as one line for logs and health checks: `key=value` words, a colon, and a sentence.

use std::collections::BTreeMap;

use verdict::render::printable;
use verdict::{Answer, Class, Finding};

use super::screen::headline;
use crate::survey::Survey;

pub fn report(survey: &Survey, required: &[Class]) -> String {
    let verdict = &survey.verdict;
    let answer = verdict.all(required);
    let mut line = format!("support={}", verdict.support());
    if required != Class::CORE {
        line += &format!(" required={answer}");
    }
    if answer != Answer::Yes {
        line += &by_owner(verdict.causes(required, answer));
    }
    for (class, answer) in &verdict.operations {
        line += &format!(" {class}={answer}");
    }
    if !survey.measurements.is_empty() {
        let classes: Vec<&str> = survey.measurements.keys().map(Into::into).collect();
        line += &format!(" measured={}", classes.join(","));
    }
    let plugin = match &survey.plugin {
        None => "absent",
        Some(plugin) if plugin.loads() => "loaded",
        Some(_) => "not-loaded",
    };
    format!("{line} plugin={plugin}: {}\n", headline(survey))
}

pub fn failure(message: &str, problems: &[Finding]) -> String {
    let sentence = printable(message.lines().next().unwrap_or_default());
    format!("support=unknown{}: {sentence}\n", by_owner(problems))
}

/// Such as ` configuration=ompi-cuda-disabled node=no-driver,no-device`.
fn by_owner<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let mut codes = BTreeMap::<String, Vec<&str>>::new();
    for finding in findings {
        codes
            .entry(finding.owner.to_string())
            .or_default()
            .push(finding.code.into());
    }
    codes
        .iter()
        .map(|(owner, codes)| format!(" {owner}={}", codes.join(",")))
        .collect()
}

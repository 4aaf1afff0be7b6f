//! The pieces of text that the report and `verify` share.

use facts::Facts;
use verdict::render::{self, Summary, printable};
use verdict::{Answer, Finding, Severity};

use super::terminal::{self, BOLD, colour, wrap_to};
use crate::survey::Survey;

const LABEL_WIDTH: usize = 12;

/// Puts a blank line between those that are not empty.
pub fn join(mut sections: Vec<String>) -> String {
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// A value beside its label.
pub fn row(width: Option<usize>, label: &str, value: &str) -> String {
    let line = format!("  {label:<LABEL_WIDTH$}{}", printable(value));
    wrap_to(width, &line, LABEL_WIDTH + 2)
}

pub fn verdict_line(answer: Answer, sentence: &str) -> String {
    verdict_line_in(terminal::width(), answer, sentence)
}

pub fn verdict_line_in(width: Option<usize>, answer: Answer, sentence: &str) -> String {
    let (style, word) = (colour(answer).bold(), answer.to_string().to_uppercase());
    wrap_to(
        width,
        &format!("{style}{word}{style:#}  {BOLD}{sentence}.{BOLD:#}"),
        word.len() + 2,
    )
}

pub fn open_mpi_name(facts: &Facts) -> String {
    printable(&facts.library.replacen("Open MPI v", "Open MPI ", 1))
}

/// Our own two ranks are worth listing only if they disagree.
pub fn groups(survey: &Survey) -> String {
    if survey.is_uniform() && (survey.mpirun.is_some() || survey.members.len() == 1) {
        return String::new();
    }
    let mut summary = Summary::default();
    for (rank, member) in (0..).zip(&survey.members) {
        summary.add(rank, &member.host, member.verdict.clone());
    }
    format!("{BOLD}Ranks and hosts{BOLD:#}\n{summary}")
}

pub fn finding(finding: &Finding) -> String {
    finding_in(terminal::width(), finding)
}

pub fn finding_in(width: Option<usize>, finding: &Finding) -> String {
    let mut text = finding_title(width, finding, &finding.message);
    if let Some(source) = &finding.source {
        text += &format!("  source: {}\n", printable(source));
    }
    text += &wrap_to(
        width,
        &format!("  fix: {}", printable(&finding.fix.text)),
        7,
    );
    text.extend(render::commands(finding).map(|command| to_paste(&command)));
    text
}

pub fn finding_title(width: Option<usize>, finding: &Finding, message: &str) -> String {
    let style = match finding.severity {
        Severity::Error => colour(Answer::No).bold(),
        Severity::Warning => colour(Answer::Unknown).bold(),
        Severity::Note => BOLD,
    };
    let (severity, code, message) = (finding.severity, finding.code, printable(message));
    wrap_to(
        width,
        &format!("{style}{severity}[{code}]{style:#} {message}"),
        2,
    )
}

/// A line of a fix, which is never wrapped.
pub fn to_paste(line: &str) -> String {
    format!("       {BOLD}{}{BOLD:#}\n", printable(line))
}

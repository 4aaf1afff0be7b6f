//! The report on a survey, for people or for programs.

use anyhow::Result;
use verdict::{Answer, Class};

use super::{json, line, prometheus, screen, terminal};
use crate::cli::{Format, Style};
use crate::survey::Survey;

/// Gives the exit status, which follows the `required` classes.
pub fn print(survey: &Survey, format: Format, required: &[Class]) -> Result<u8> {
    match format.style {
        Style::Text => terminal::print(&screen::report(survey, required, format.verbose)),
        Style::Json => terminal::print_json(&json::report(survey, format.verbose)),
        Style::Line => terminal::print(&line::report(survey, required)),
        Style::Prometheus => terminal::print(&prometheus::report(survey)),
    }?;
    Ok(status(survey.verdict.all(required)))
}

pub fn status(support: Answer) -> u8 {
    match support {
        Answer::Yes => 0,
        Answer::No => 1,
        Answer::Unknown => 2,
    }
}

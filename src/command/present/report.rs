//! The report on a survey, for people or for programs.

use anyhow::Result;
use verdict::Answer;

use super::{json, terminal, text};
use crate::cli::Format;
use crate::survey::Survey;

/// Gives the exit status.
pub fn print(survey: &Survey, format: Format) -> Result<u8> {
    if format.json {
        terminal::print_json(&json::report(survey, format.verbose))?;
    } else {
        terminal::print(&text::report(survey, format.verbose))?;
    }
    Ok(status(survey.verdict.support()))
}

pub fn status(support: Answer) -> u8 {
    match support {
        Answer::Yes => 0,
        Answer::No => 1,
        Answer::Unknown => 2,
    }
}

//! The report on a survey, for people or for programs.

pub mod json;
pub mod text;

use anyhow::Result;
use verdict::Answer;

use crate::cli::Format;
use crate::survey::Survey;
use crate::terminal;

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

/// `12090` is CUDA 12.9.
fn cuda_version(number: i32) -> String {
    format!("{}.{}", number / 1000, number % 1000 / 10)
}

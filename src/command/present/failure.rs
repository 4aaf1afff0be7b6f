//! Tells why there is no answer.

use serde_json::Value;
use verdict::render;

use super::{json, line, prometheus, terminal};
use crate::cli::{Format, Style};
use crate::process;
use crate::survey::Unfinished;

/// The exit status when the command could not tell.
pub const STATUS: u8 = 2;

/// Adds a subcommand's own keys to the JSON object that says why there is no answer.
pub type ExtraKeys = fn(Value) -> Value;

pub fn print(format: Format, extra_keys: ExtraKeys, error: &anyhow::Error) {
    let message = format!("{error:#}");
    let unfinished: Option<&Unfinished> = error.downcast_ref();
    let problems = unfinished.map_or(&[][..], |job| &job.problems);
    let seen: String = problems.iter().map(render::finding).collect();
    terminal::complain(&match seen.is_empty() {
        true => message.clone(),
        false => {
            format!("{message}\nUntil then it had shown this, which may be the cause:\n{seen}")
        }
    });
    // srun lets the other tasks run on when one fails before MPI_Init, so each host gets here.
    let ends_the_job = unfinished.is_some() || process::is_under_mpirun();
    if ends_the_job || process::place().is_none_or(|place| place.rank == 0) {
        let _ = match format.style {
            Style::Text => Ok(()),
            Style::Json => terminal::print_json(&extra_keys(json::failure(&message, problems))),
            Style::Line => terminal::print(&line::failure(&message, problems)),
            Style::Prometheus => terminal::print(&prometheus::failure(problems)),
        };
    }
}

//! Tells why there is no answer.

use std::fmt;

use verdict::Finding;
use verdict::render;

use crate::cli::{Cli, Command};
use crate::{launcher, report, terminal, verify};

/// A job that failed or hung, with the problems that it had shown by then.
#[derive(Debug)]
pub struct Unfinished {
    message: String,
    problems: Vec<Finding>,
}

impl Unfinished {
    pub fn new(message: String, mut problems: Vec<Finding>) -> Self {
        problems.sort_by_key(|finding| (finding.severity, finding.code));
        problems.dedup_by_key(|finding| finding.code);
        Self { message, problems }
    }
}

impl fmt::Display for Unfinished {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Unfinished {}

/// Gives the exit status.
pub fn print(cli: &Cli, error: &anyhow::Error) -> u8 {
    let place = launcher::place();
    if let Some(place) = place {
        place.wait_for_turn();
    }
    let message = format!("{error:#}");
    let problems = error
        .downcast_ref()
        .map_or(&[][..], |job: &Unfinished| &job.problems);
    let seen: String = problems.iter().map(render::finding).collect();
    terminal::complain(&match seen.is_empty() {
        true => message.clone(),
        false => {
            format!("{message}\nUntil then it had shown this, which may be the cause:\n{seen}")
        }
    });
    if cli.format.json && place.is_none_or(|place| place.rank == 0 || !problems.is_empty()) {
        let json = report::json::failure(&message, problems);
        let _ = match cli.command {
            None => terminal::print_json(&json),
            Some(Command::Verify(_)) => terminal::print_json(&verify::nothing_measured(json)),
            _ => Ok(()),
        };
    }
    2
}

//! Tells why there is no answer.

use serde_json::Value;
use verdict::render;

use super::{json, terminal};
use crate::cli::Format;
use crate::process;
use crate::survey::Unfinished;

/// Adds a subcommand's own keys to the JSON object that says why there is no answer.
pub type ExtraKeys = fn(Value) -> Value;

/// Gives the exit status.
pub fn print(format: Format, extra_keys: ExtraKeys, error: &anyhow::Error) -> u8 {
    let place = process::place();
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
    if format.json && place.is_none_or(|place| place.rank == 0 || !problems.is_empty()) {
        let _ = terminal::print_json(&extra_keys(json::failure(&message, problems)));
    }
    2
}

//! Tells why there is no answer.

use crate::cli::{Cli, Command};
use crate::{launcher, report, terminal, verify};

/// Gives the exit status.
pub fn print(cli: &Cli, error: &str) -> u8 {
    let place = launcher::place();
    if let Some(place) = place {
        place.wait_for_turn();
    }
    terminal::complain(error);
    if cli.format.json && place.is_none_or(|place| place.rank == 0) {
        let _ = match cli.command {
            None => terminal::print_json(&report::json::failure(error)),
            Some(Command::Verify(_)) => terminal::print_json(&verify::failure_json(error)),
            _ => Ok(()),
        };
    }
    2
}

//! `verify`: tries the table of calls on device memory, and shows the result beside the prediction.

mod joined;
mod local;
pub mod options;
mod output;
mod record;
mod selection;
mod settle;
mod speeds;
mod tally;
mod text;

use anyhow::Result;

use crate::cli::Cli;
use crate::process;
use options::VerifyOptions;
pub use output::nothing_measured;
use record::Record;
pub use settle::with_settled_survey;

/// Gives the exit status, which follows the measurement.
pub fn run(cli: &'static Cli, options: &VerifyOptions) -> Result<u8> {
    match process::place() {
        Some(place) => joined::run(cli, options, place),
        None => local::measure(cli, options, Record::new(options.selection(), true))
            .and_then(|(survey, record)| output::print(&survey, record, cli.format)),
    }
}

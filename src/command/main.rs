//! `ompi-cuda-info`: whether Open MPI really accepts CUDA device buffers, why not, and what to type.

mod cli;
mod env;
mod explain;
mod install;
mod joined;
mod launcher;
mod man_pages;
mod open_mpi;
mod present;
mod process;
mod protocol;
mod rank;
mod survey;
mod unpack;
mod verify;

use std::process::ExitCode;

use anyhow::{Result, ensure};

use cli::{Cli, Command};
use present::failure::{self, ExtraKeys};
use present::report;
use survey::Survey;

fn main() -> ExitCode {
    let cli = &*Box::leak(Box::new(Cli::read()));
    let result = run(cli);
    process::interrupt::deliver();
    let extra_keys: ExtraKeys = match cli.command {
        Some(Command::Verify(_)) => verify::nothing_measured,
        _ => std::convert::identity,
    };
    ExitCode::from(result.unwrap_or_else(|error| failure::print(cli.format, extra_keys, &error)))
}

/// Gives the exit status.
fn run(cli: &'static Cli) -> Result<u8> {
    cli.application.check()?;
    let prefix = cli.prefix();
    match &cli.command {
        None => return with_survey(cli, |survey| report::print(survey, cli.format)),
        Some(Command::Env(_)) => {
            ensure!(
                !cli.format.json,
                "env prints shell lines; leave out either env or --json"
            );
            return with_survey(cli, |survey| env::print(survey.verdict.support()));
        }
        Some(Command::Verify(options)) => return verify::run(cli, options),
        Some(Command::Explain { code }) => explain::print(code.as_deref(), cli.format.json)?,
        Some(Command::Install(destination)) => install::install(cli, destination)?,
        Some(Command::Uninstall(destination)) => install::uninstall(prefix, destination)?,
        Some(Command::Unpack { dir }) => unpack::write(dir)?,
        Some(Command::Rank { socket }) => rank::serve(socket)?,
    }
    Ok(0)
}

fn with_survey(cli: &'static Cli, present: impl FnOnce(&Survey) -> Result<u8>) -> Result<u8> {
    match process::place() {
        Some(place) => joined::survey(cli, place, present),
        None => present(&launcher::survey(cli)?),
    }
}

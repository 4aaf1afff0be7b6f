//! `ompi-cuda-info`: whether Open MPI really accepts CUDA device buffers, why not, and what to type.

mod cli;
mod explain;
mod exports;
mod failure;
mod hang_timer;
mod install;
mod interrupt;
mod job;
mod launcher;
mod open_mpi;
mod protocol;
mod rank;
mod report;
mod seconds;
mod survey;
mod terminal;
mod unpack;
mod verify;

use std::process::ExitCode;

use anyhow::{Result, ensure};

use cli::{Cli, Command};
use survey::Survey;

fn main() -> ExitCode {
    let cli = &*Box::leak(Box::new(Cli::read()));
    let result = run(cli);
    interrupt::deliver();
    ExitCode::from(result.unwrap_or_else(|error| failure::print(cli, &error)))
}

/// Gives the exit status.
fn run(cli: &'static Cli) -> Result<u8> {
    cli.application.check()?;
    let prefix = cli.prefix.as_deref();
    match &cli.command {
        None => return with_survey(cli, |survey| report::print(survey, cli.format)),
        Some(Command::Env(_)) => {
            ensure!(
                !cli.format.json,
                "env prints shell lines; leave out either env or --json"
            );
            return with_survey(cli, |survey| exports::print(survey.verdict.support()));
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
    match launcher::place() {
        Some(place) => survey::joined::survey(cli, place, present),
        None => present(&survey::local::survey(cli)?),
    }
}

//! `ompi-cuda-info`: whether Open MPI really accepts CUDA device buffers, why not, and what to type.

mod cli;
mod explain;
mod exports;
mod install;
mod interrupt;
mod job;
mod launcher;
mod open_mpi;
mod rank;
mod report;
mod survey;
mod terminal;
mod transfer;
mod unpack;
mod verify;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use cli::{Cli, Command};
use survey::Survey;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let result = run(&cli);
    interrupt::deliver();
    ExitCode::from(result.unwrap_or_else(|error| fail(&cli, &format!("{error:#}"))))
}

/// Gives the exit status.
fn run(cli: &Cli) -> Result<u8> {
    cli.application.check()?;
    let prefix = cli.prefix.as_deref();
    match &cli.command {
        None => return with_survey(cli, |survey| report::print(survey, cli.format)),
        Some(Command::Env) => {
            return with_survey(cli, |survey| exports::print(survey.verdict.support()));
        }
        Some(Command::Verify(options)) => return verify::run(cli, options),
        Some(Command::Explain { code }) => explain::print(code.as_deref(), cli.format.json)?,
        Some(Command::Install(destination)) => install::install(prefix, destination)?,
        Some(Command::Uninstall(destination)) => install::uninstall(prefix, destination)?,
        Some(Command::Unpack { dir }) => unpack::write(dir)?,
        Some(Command::Rank { socket }) => rank::serve(socket)?,
    }
    Ok(0)
}

fn with_survey(cli: &Cli, present: impl FnOnce(&Survey) -> Result<u8>) -> Result<u8> {
    match launcher::place() {
        Some(place) => survey::joined::survey(cli, place, present),
        None => present(&survey::local::survey(cli)?),
    }
}

fn fail(cli: &Cli, error: &str) -> u8 {
    let rank = launcher::place().map(|place| place.rank);
    // The ranks of one host share their troubles.
    if rank.is_none() || launcher::local_rank() == 0 {
        terminal::complain(error);
    }
    if cli.format.json && rank.unwrap_or(0) == 0 {
        let _ = match cli.command {
            None => terminal::print_json(&report::json::failure(error)),
            Some(Command::Verify(_)) => terminal::print_json(&verify::failure_json(error)),
            _ => Ok(()),
        };
    }
    2
}

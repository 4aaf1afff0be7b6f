//! `ompi-cuda-info`: whether Open MPI really accepts CUDA device buffers, why not, and what to type.
//!
//! Each layer imports only from those below it:
//!
//! | Folder | Job |
//! |---|---|
//! | `env`, `explain`, `install`, `run`, `unpack`, `verify` | A subcommand each |
//! | `launcher`, `joined` | Get a survey: by starting a job, or as a rank of the user's job |
//! | `present` | Prints a survey, as text or for programs |
//! | `survey` | The verdict for all ranks of a job, as plain values |
//! | `rank` | The rank's side: calls MPI and CUDA, and may crash |
//! | `cli`, `open_mpi`, `process` | The command line, the installation, and this process |
//! | `protocol` | What the two sides send each other |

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
mod run;
mod survey;
mod unpack;
mod verify;

use std::process::ExitCode;

use anyhow::Result;

use cli::{Cli, Command};
use present::failure::{self, ExtraKeys};
use present::{report, terminal};

fn main() -> ExitCode {
    let cli = &*Box::leak(Box::new(cli::read()));
    let result = run(cli);
    process::interrupt::deliver();
    ExitCode::from(result.unwrap_or_else(|error| {
        if process::place().is_none_or(process::wait_for_turn) {
            print_failure(cli, &error);
        }
        failure::STATUS
    }))
}

/// Gives the exit status.
fn run(cli: &'static Cli) -> Result<u8> {
    cli.application.check()?;
    match &cli.command {
        None => {
            return verify::with_settled_survey(cli, |survey| {
                report::print(survey, cli.format, cli.required())
            });
        }
        Some(Command::Env(_)) => return verify::with_settled_survey(cli, env::print),
        Some(Command::Run(options)) => return run::run(options, cli.format.verbose),
        Some(Command::Verify(options)) => return verify::run(cli, options),
        Some(Command::Explain { words }) => {
            explain::print(Some(&words.join(" ")), cli.format.json)?
        }
        Some(Command::Install(destination)) => install::install(cli, destination)?,
        Some(Command::Uninstall(destination)) => install::uninstall(cli, destination)?,
        Some(Command::Unpack { dir }) => unpack::write(dir)?,
        Some(Command::Rank { socket }) => rank::serve(socket)?,
    }
    Ok(0)
}

fn print_failure(cli: &Cli, error: &anyhow::Error) {
    let extra_keys: ExtraKeys = match cli.command {
        None | Some(Command::Env(_)) => std::convert::identity,
        Some(Command::Verify(_)) => verify::nothing_measured,
        Some(_) => return terminal::complain(&format!("{error:#}")),
    };
    failure::print(cli.format, extra_keys, error);
}

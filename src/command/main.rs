//! `ompi-cuda-info`: whether Open MPI really accepts CUDA device buffers, why not, and what to type.

mod cli;
mod interrupt;
mod job;
mod open_mpi;
mod rank;
mod terminal;
mod transfer;
mod verify;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

use cli::{Cli, Command};

#[derive(Clone, Copy, PartialEq, serde::Serialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Class {
    P2p,
    Datatype,
    Coll,
    Reduce,
    Ireduce,
    Rma,
    Accumulate,
    Io,
}

fn main() -> ExitCode {
    let result = run(&Cli::parse());
    interrupt::deliver();
    result.unwrap_or_else(|error| {
        terminal::complain(&format!("{error:#}"));
        ExitCode::from(2)
    })
}

fn run(cli: &Cli) -> Result<ExitCode> {
    match cli.command.as_ref().context("name a subcommand")? {
        Command::Rank { socket } => rank::serve(socket).map(|()| ExitCode::SUCCESS),
        Command::Verify(options) => {
            interrupt::defer()?;
            verify::run(cli, options)
        }
    }
}

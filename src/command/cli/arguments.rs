//! The command line. The man page and the shell completions come from this too.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use crate::cli::seconds;
use crate::protocol::Application;
use crate::protocol::Mca;
use crate::verify::options::VerifyOptions;

/// Tells whether Open MPI really accepts CUDA device buffers, why not, and how to fix it
///
/// With no command, it starts a job of two ranks on this host with your environment, and reports
/// on that. Started by mpirun or srun, it reports on that job, with hosts grouped by verdict.
#[derive(Parser)]
#[command(
    name = "ompi-cuda-info",
    version,
    after_help = "Exit status: 0 supported, 1 not supported, 2 could not tell or bad usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// Use the Open MPI installed in DIR, rather than the one on PATH
    #[arg(long, global = true, value_name = "DIR")]
    pub prefix: Option<PathBuf>,

    #[command(flatten)]
    pub format: Format,

    /// Give up on a job that takes this long to start
    #[arg(long, global = true, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    pub timeout: Duration,

    #[command(flatten)]
    pub application: Application,
}

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,

    /// Show every finding and PML in full; with --json, add all that was observed
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Try each class of operations on device memory, and compare with the prediction
    Verify(VerifyOptions),
    /// Print the page of a finding, or with no CODE the list
    Explain { code: Option<String> },
    /// Print shell exports that give the answer to MPI.jl, mpi4jax, Tpetra, PETSc and GROMACS
    Env(Mca),
    /// Install the plugin: in Open MPI's component folder if you may write there, else as with --user
    Install(Destination),
    /// Remove the plugin from where `install` with the same options puts it
    Uninstall(Destination),
    /// Write the C header, the preload library, the plugin, man pages and shell completions under DIR
    Unpack {
        /// A prefix such as ~/.local; the files go in its include, lib and share
        dir: PathBuf,
    },
    #[command(hide = true)]
    Rank { socket: String },
}

#[derive(Args)]
pub struct Destination {
    /// Use ~/.openmpi/components, where every Open MPI that you run looks
    #[arg(long, conflicts_with = "prefix")]
    pub user: bool,

    /// Put DIR in front of the folder's path, to stage a package
    #[arg(long, value_name = "DIR")]
    pub destdir: Option<PathBuf>,
}

impl Cli {
    pub fn prefix(&self) -> Option<&Path> {
        self.prefix.as_deref()
    }

    pub fn read() -> Self {
        let mut cli = Self::parse();
        if let Some(Command::Verify(VerifyOptions { mca, .. }) | Command::Env(mca)) =
            &mut cli.command
        {
            cli.application.mca.words.append(&mut mca.words);
        }
        cli
    }
}

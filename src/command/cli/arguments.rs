//! The subcommands and their options. The man pages and the shell completions come from this too.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use verdict::Class;

use super::format::Format;
use super::run::RunOptions;
use super::seconds::seconds;
use super::topic::TopicWord;
use crate::protocol::{Application, Mca};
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
    #[arg(long = "prefix", id = "prefix", value_name = "DIR")]
    pub prefixes: Vec<PathBuf>,

    #[command(flatten)]
    pub format: Format,

    /// The classes that decide the exit status, out of p2p, datatype, coll, reduce, ireduce, rma, accumulate and io [default: the first four]
    #[arg(long, value_name = "CLASSES", value_delimiter = ',', value_parser = class)]
    require: Vec<Class>,

    /// Give up on a job that takes this long to start
    #[arg(long, global = true, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    pub timeout: Duration,

    #[command(flatten)]
    pub application: Application,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run your own launch line, and then report on that job and on the calls that got device buffers
    Run(RunOptions),
    /// Try each class of operations on device memory, and compare with the prediction
    Verify(VerifyOptions),
    /// Explain a finding code, a class, an MPI function or a pasted error message
    Explain {
        /// With none, it lists the finding codes
        #[arg(value_name = "TOPIC", value_parser = TopicWord, hide_possible_values = true)]
        words: Vec<String>,
    },
    /// Print shell exports that give the answer to MPI.jl, mpi4jax, Tpetra, PETSc and GROMACS
    Env(Mca),
    /// Install the plugin and the fallback: in Open MPI's component folder if you may write there, else as with --user
    Install(Destination),
    /// Remove what `install` with the same options puts in place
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
    #[arg(long)]
    pub user: bool,

    /// Put DIR in front of the folder's path, to stage a package
    #[arg(long, value_name = "DIR")]
    pub destdir: Option<PathBuf>,

    /// List the files, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Cli {
    /// Only `install` and `uninstall` can have more than one.
    pub fn prefix(&self) -> Option<&Path> {
        self.prefixes.first().map(PathBuf::as_path)
    }

    /// The classes that decide the report's exit status.
    pub fn required(&self) -> &[Class] {
        match self.require.is_empty() {
            true => &Class::CORE,
            false => &self.require,
        }
    }
}

fn class(typed: &str) -> Result<Class, String> {
    let names = Class::ALL.map(<&str>::from).join(", ");
    let class = typed.trim().parse();
    class.map_err(|_| format!("expected a list with commas, out of {names}"))
}

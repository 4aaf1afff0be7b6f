//! The command line. The man page and the shell completions come from this too.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use serde::{Deserialize, Serialize};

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

// How the application starts MPI, which changes the answer.
#[derive(Args, Clone, Serialize, Deserialize)]
pub struct Application {
    /// The thread level that the application asks for (mpi4py: multiple)
    #[arg(
        long,
        global = true,
        value_name = "LEVEL",
        default_value = "single",
        ignore_case = true
    )]
    pub thread_level: ThreadLevel,

    /// Whether the application creates its CUDA context before or after MPI_Init
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "before",
        ignore_case = true
    )]
    pub context: ContextTime,

    #[command(flatten)]
    mca: Mca,
}

// Not a global option, of which clap would keep only those after the subcommand.
#[derive(Args, Clone, Serialize, Deserialize)]
pub struct Mca {
    /// Set an MCA parameter, as mpirun does; may be repeated
    #[arg(long = "mca", num_args = 2, value_names = ["NAME", "VALUE"], allow_negative_numbers = true)]
    words: Vec<String>,
}

/// In the order of MPI's constants.
#[derive(Clone, Copy, ValueEnum, Serialize, Deserialize)]
pub enum ThreadLevel {
    #[value(alias = "mpi_thread_single")]
    Single,
    #[value(alias = "mpi_thread_funneled")]
    Funneled,
    #[value(alias = "mpi_thread_serialized")]
    Serialized,
    #[value(alias = "mpi_thread_multiple")]
    Multiple,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
pub enum ContextTime {
    Before,
    After,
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
pub struct VerifyOptions {
    /// How many ranks to start on this host
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u16).range(crate::transfer::RANKS))]
    pub ranks: u16,

    /// Also try calls outside the classes that are known to fail in some working setups
    #[arg(long)]
    pub gaps: bool,

    /// Also time device-to-device transfers, beside staging through the host by hand
    #[arg(long)]
    pub bandwidth: bool,

    /// Call a transfer hung after this long, not counting time spent waiting for a core
    #[arg(long, value_name = "SECONDS", default_value = "3", value_parser = seconds)]
    pub hang_after: Duration,

    #[command(flatten)]
    mca: Mca,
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

impl Application {
    pub fn check(&self) -> Result<()> {
        for name in self.mca.words.iter().step_by(2).map(|name| name.trim()) {
            let valid =
                !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            ensure!(
                valid,
                "--mca takes NAME VALUE, and {name:?} is not the name of an MCA parameter"
            );
        }
        Ok(())
    }

    /// The `--mca` settings as variables, then ours that keep an installed plugin from stopping or addressing the job.
    pub fn environment(&self) -> impl Iterator<Item = (String, &str)> {
        // The override file may fix either `hook` or the other three.
        let quiet = [
            ("hook", "^cuda_aware"),
            ("mpi_require_cuda_support", "false"),
            ("mpi_display_cuda_support", "false"),
            ("mpi_warn_on_missing_cuda", "false"),
            ("mca_base_suppress_override_warning", "1"),
        ];
        let given = self.mca.words.chunks_exact(2).map(|pair| {
            (
                pair[0].trim().trim_start_matches("OMPI_MCA_"),
                pair[1].as_str(),
            )
        });
        given
            .chain(quiet)
            .map(|(name, value)| (format!("OMPI_MCA_{name}"), value))
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.trim().trim_end_matches('s').trim_end().parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= 86_400.0 => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds above 0 and at most 86400"),
    }
}

//! The command line. The man page and the shell completions come from this too.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use serde::{Deserialize, Serialize};

/// Tells whether Open MPI really accepts CUDA device buffers, why not, and how to fix it
#[derive(Parser)]
#[command(name = "ompi-cuda-info", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// Use the Open MPI installed in DIR, rather than the one on PATH
    #[arg(long, global = true, value_name = "DIR")]
    pub prefix: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,

    /// Give up on a job that takes this long to start
    #[arg(long, global = true, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    pub timeout: Duration,

    #[command(flatten)]
    pub application: Application,
}

/// How the application starts MPI, which changes the answer.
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

    /// Set an MCA parameter, as mpirun does; may be repeated
    #[arg(long, global = true, num_args = 2, value_names = ["NAME", "VALUE"], allow_negative_numbers = true)]
    pub mca: Vec<String>,
}

/// In the order of MPI's constants.
#[derive(Clone, Copy, ValueEnum, Serialize, Deserialize)]
pub enum ThreadLevel {
    Single,
    Funneled,
    Serialized,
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
    #[command(hide = true)]
    Rank { socket: String },
}

#[derive(Args)]
pub struct VerifyOptions {
    /// How many ranks to start on this host
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u16).range(2..=256))]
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
}

impl Application {
    /// The `--mca` settings as variables, and ours that keep an installed plugin from stopping or addressing the job.
    pub fn environment(&self) -> impl Iterator<Item = (String, &str)> {
        let quiet = [
            "mpi_require_cuda_support",
            "mpi_display_cuda_support",
            "mpi_warn_on_missing_cuda",
        ];
        let given = self
            .mca
            .chunks_exact(2)
            .map(|pair| (pair[0].trim(), pair[1].as_str()));
        given
            .chain(quiet.map(|name| (name, "false")))
            .map(|(name, value)| (format!("OMPI_MCA_{name}"), value))
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.trim().trim_end_matches('s').trim_end().parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= 86_400.0 => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds above 0 and at most 86400"),
    }
}

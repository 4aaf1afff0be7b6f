//! How the user's application starts MPI, which our ranks imitate.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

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
    pub mca: Mca,

    /// Set for `verify`, which tries the fallback with nothing installed.
    #[arg(skip)]
    pub fallback_needs_no_plugin: bool,

    /// The MCA parameters in the user's environment, before we override any of them.
    #[arg(skip = inherited_mca())]
    inherited: Vec<(String, String)>,
}

// Not a global option, of which clap would keep only those after the subcommand.
#[derive(Args, Clone, Default, Serialize, Deserialize)]
pub struct Mca {
    /// Set an MCA parameter, as mpirun does; may be repeated
    #[arg(long = "mca", num_args = 2, value_names = ["NAME", "VALUE"], allow_negative_numbers = true)]
    pub words: Vec<String>,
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

fn inherited_mca() -> Vec<(String, String)> {
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        let name = name.to_str()?.strip_prefix("OMPI_MCA_")?;
        Some((name.into(), value.to_string_lossy().into()))
    });
    variables.collect()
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
        self.given_mca()
            .chain(quiet)
            .map(|(name, value)| (format!("OMPI_MCA_{name}"), value))
    }

    /// The MCA parameters from the environment, then those from `--mca`. A later one wins.
    pub fn users_mca(&self) -> impl Iterator<Item = (&str, &str)> {
        let inherited = self.inherited.iter();
        inherited
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .chain(self.given_mca())
    }

    fn given_mca(&self) -> impl Iterator<Item = (&str, &str)> {
        self.mca.words.chunks_exact(2).map(|pair| {
            let name = pair[0].trim().trim_start_matches("OMPI_MCA_");
            (name, pair[1].as_str())
        })
    }
}

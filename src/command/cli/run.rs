//! The options of `run`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ValueHint};

#[derive(Args)]
pub struct RunOptions {
    /// Copy through host memory where a call cannot take a device buffer, rather than stop the job
    #[arg(long)]
    pub stage: bool,

    /// Also write the report to FILE, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    /// What you would type to start the job, such as: mpirun -n 4 python train.py
    #[arg(
        value_name = "LAUNCH LINE",
        required = true,
        trailing_var_arg = true,
        value_hint = ValueHint::CommandWithArguments
    )]
    pub launch_line: Vec<OsString>,
}

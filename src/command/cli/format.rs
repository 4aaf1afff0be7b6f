//! The options that choose what the output looks like.

use clap::{Args, ValueEnum};

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,

    /// Print the report as one line for a log or health check, or as metrics
    #[arg(
        long = "format",
        id = "format",
        value_name = "FORMAT",
        default_value = "text",
        ignore_case = true,
        conflicts_with = "json"
    )]
    pub style: Style,

    /// Show every finding and PML in full; with --json, add all that was observed
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Style {
    Text,
    Json,
    Line,
    Prometheus,
}

//! The options of `verify`.

use std::time::Duration;

use clap::{Args, value_parser};

use super::selection::{Selection, Subject};
use crate::cli::seconds;
use crate::protocol::Mca;
use crate::protocol::checks::RANKS;

#[derive(Args)]
pub struct VerifyOptions {
    /// How many ranks to start on this host
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u16).range(RANKS))]
    pub ranks: u16,

    /// Try only these classes or MPI functions, such as p2p,MPI_Allreduce
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub only: Vec<Subject>,

    /// Try each function with every datatype and kind of peer, and the calls known to crash
    #[arg(long)]
    pub gaps: bool,

    /// Also time device-to-device transfers, beside staging through the host by hand
    #[arg(long)]
    pub bandwidth: bool,

    /// Call a transfer hung after this long, not counting time spent waiting for a core
    #[arg(long, value_name = "SECONDS", default_value = "3", value_parser = seconds)]
    pub hang_after: Duration,

    #[command(flatten)]
    pub mca: Mca,
}

impl VerifyOptions {
    pub fn selection(&self) -> Selection {
        Selection {
            only: self.only.clone(),
            gaps: self.gaps,
        }
    }
}

//! The options of `verify`.

use std::time::Duration;

use clap::{Args, value_parser};
use verdict::Class;

use super::selection::{Selection, Subject};
use crate::cli::seconds;
use crate::protocol::Mca;
use crate::protocol::checks::RANKS;

const USUAL_RANKS: u16 = 2;
const USUAL_HANG_AFTER: &str = "3";

#[derive(Args)]
pub struct VerifyOptions {
    /// How many ranks to start on this host
    #[arg(long, value_name = "N", default_value_t = USUAL_RANKS, value_parser = value_parser!(u16).range(RANKS))]
    pub ranks: u16,

    /// Try only these classes, kinds of memory or MPI functions, such as p2p,pool,MPI_Allreduce
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub only: Vec<Subject>,

    /// Try each function with every datatype and kind of peer, and the calls known to crash
    #[arg(long)]
    pub gaps: bool,

    /// Also time device-to-device transfers, beside staging by hand and the fallback
    #[arg(long)]
    pub bandwidth: bool,

    /// Call a transfer hung after this long, not counting time spent waiting for a core
    #[arg(long, value_name = "SECONDS", default_value = USUAL_HANG_AFTER, value_parser = seconds)]
    pub hang_after: Duration,

    #[command(flatten)]
    pub mca: Mca,
}

impl VerifyOptions {
    /// What `--only` with these classes gives.
    pub fn for_classes(classes: &[Class]) -> Self {
        Self {
            ranks: USUAL_RANKS,
            only: classes.iter().copied().map(Subject::Class).collect(),
            gaps: false,
            bandwidth: false,
            hang_after: seconds(USUAL_HANG_AFTER).expect("the default is a valid time"),
            mca: Mca::default(),
        }
    }

    pub fn selection(&self) -> Selection {
        Selection {
            only: self.only.clone(),
            gaps: self.gaps,
        }
    }
}

//! The options of `verify`.

use std::time::Duration;

use clap::{Args, value_parser};

use crate::cli::seconds;
use crate::protocol::Mca;

#[derive(Args)]
pub struct VerifyOptions {
    /// How many ranks to start on this host
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u16).range(crate::rank::transfer::RANKS))]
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
    pub mca: Mca,
}

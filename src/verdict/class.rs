//! The classes of operations, each of which gets one answer.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumCount, EnumIter, EnumString, IntoStaticStr};

/// Operations that work or fail together. `docs/variables.md` lists the calls in each.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumCount,
    EnumIter,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    P2p,
    Datatype,
    Coll,
    Reduce,
    Ireduce,
    Rma,
    Accumulate,
    Io,
}

impl Class {
    pub const ALL: [Self; Self::COUNT] = [
        Self::P2p,
        Self::Datatype,
        Self::Coll,
        Self::Reduce,
        Self::Ireduce,
        Self::Rma,
        Self::Accumulate,
        Self::Io,
    ];

    /// What "CUDA-aware" means.
    pub const CORE: [Self; 4] = [Self::P2p, Self::Datatype, Self::Coll, Self::Reduce];

    pub fn description(self) -> &'static str {
        match self {
            Self::P2p => "contiguous send and receive",
            Self::Datatype => "non-contiguous datatypes",
            Self::Coll => "collectives that only move data",
            Self::Reduce => "blocking reductions",
            Self::Ireduce => "non-blocking and persistent reductions",
            Self::Rma => "Put and Get on a device window",
            Self::Accumulate => "Accumulate on a device window",
            Self::Io => "MPI-IO",
        }
    }
}

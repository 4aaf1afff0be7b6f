//! The kinds of CUDA memory, which Open MPI and UCX treat differently.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumCount, EnumIter, EnumString, IntoStaticStr};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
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
#[repr(u8)]
pub enum MemoryKind {
    /// From `cudaMalloc`.
    #[default]
    Plain,
    /// From `cudaMallocAsync`.
    Pool,
    /// Mapped with `cuMemMap`.
    Vmm,
    /// From `cudaMallocManaged`.
    Managed,
}

impl MemoryKind {
    pub const ALL: [Self; Self::COUNT] = [Self::Plain, Self::Pool, Self::Vmm, Self::Managed];
}

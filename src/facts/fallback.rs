//! Whether the fallback was asked for, and whether it is really in place.

use serde::{Deserialize, Serialize};

/// The name under which the fallback appears among the coll components.
pub const FALLBACK_COLL_COMPONENT: &str = "cuda_fallback";

/// The value of `mpi_cuda_fallback`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FallbackMode {
    #[default]
    Off,
    Abort,
    Stage,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FallbackState {
    /// It is off, or the process can have no device memory.
    #[default]
    NotStarted,
    /// It wraps the PML, the collectives and packing, which go in together or not at all.
    InPlace {
        /// It has also taken the place of accelerator/null (5.0).
        supplies_accelerator: bool,
    },
    /// It wraps nothing, for this reason.
    Refused(String),
}

/// All other facts are as they would be without the fallback.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fallback {
    pub mode: FallbackMode,
    pub state: FallbackState,
}

impl Fallback {
    pub fn is_in_place(&self) -> bool {
        matches!(self.state, FallbackState::InPlace { .. })
    }

    pub fn stages(&self) -> bool {
        self.mode == FallbackMode::Stage && self.is_in_place()
    }

    pub fn supplies_accelerator(&self) -> bool {
        self.state
            == FallbackState::InPlace {
                supplies_accelerator: true,
            }
    }
}

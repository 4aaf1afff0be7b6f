//! The results of `verify --bandwidth`.

use serde::{Deserialize, Serialize};

pub const LATENCY_BYTES: usize = 8;
pub const BANDWIDTH_BYTES: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
pub struct Bandwidth {
    /// Device pointers passed to MPI. `None` where that does not work.
    pub direct: Option<Speed>,
    /// Copied to the host, sent, and copied back, as a program without CUDA-aware MPI does.
    pub staged: Speed,
    pub fallback: Option<FallbackSpeed>,
    /// Why the fallback was not timed.
    pub fallback_skipped: Option<String>,
}

impl Bandwidth {
    pub fn set_fallback(&mut self, outcome: Result<FallbackSpeed, String>) {
        self.fallback_skipped = outcome.as_ref().err().cloned();
        self.fallback = outcome.ok();
    }
}

#[derive(Serialize, Deserialize)]
pub struct Speed {
    pub latency_us: f64,
    pub megabytes_per_second: f64,
}

/// The fallback, made to stage every message, against the other ways in the same job.
#[derive(Serialize, Deserialize)]
pub struct FallbackSpeed {
    /// Against staging by hand.
    pub contiguous: Vec<Comparison>,
    /// Against Open MPI's own CUDA support.
    pub halo_face: Comparison,
}

/// The time of one message, one way. The other way has none where it is not known to work.
#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub bytes: usize,
    pub blocks: usize,
    pub fallback_us: f64,
    pub other_us: Option<f64>,
    /// How many times as fast the fallback is.
    pub speedup: Option<f64>,
}

impl Comparison {
    pub fn new(bytes: usize, blocks: usize, fallback_us: f64, other_us: Option<f64>) -> Self {
        Self {
            bytes,
            blocks,
            fallback_us,
            other_us,
            speedup: other_us.map(|other_us| other_us / fallback_us),
        }
    }
}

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
}

#[derive(Serialize, Deserialize)]
pub struct Speed {
    pub latency_us: f64,
    pub megabytes_per_second: f64,
}

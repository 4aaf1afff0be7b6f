//! What one rank has seen of its MPI.

use facts::Facts;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Observation {
    pub facts: Facts,
    /// What `MPIX_Query_cuda_support()` returned.
    pub claim: Option<bool>,
}

//! The command as an MPI rank. Ranks are disposable, so they may initialise CUDA and crash.

pub mod fallback_speed;
mod faults;
mod gpu;
mod ipc;
pub mod link;
mod memory;
pub mod mpi;
mod start;
mod task;
pub mod transfer;

pub use start::{Gpus, Rank};
pub use task::serve;

//! The request that the program holds while Open MPI's own works on a stand-in.

mod errors;
mod handle;
mod pending;
mod transfer;
mod wrapper;

pub use transfer::{Renew, Transfer, Work};
pub use wrapper::{forget_progress, is_wrapper, post, start};

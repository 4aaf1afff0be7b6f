//! A buffer argument of an MPI call, and its stand-in on the host.

mod block;
mod locate;
mod stand_in;

pub use block::Block;
pub use stand_in::{StandIn, repack};

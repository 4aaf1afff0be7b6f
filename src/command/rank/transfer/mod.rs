//! Real MPI calls on device memory, with the data checked. Nothing here knows the verdict.

pub mod bandwidth;
mod coll;
mod data;
mod group;
mod io;
mod operand;
mod p2p;
mod ping_pong;
mod reduce;
mod rma;
mod runner;
mod trial;

pub use ping_pong::PingPong;
pub use runner::Runner;

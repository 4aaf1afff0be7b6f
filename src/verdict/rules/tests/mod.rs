//! The rules on made-up facts, with no MPI. The matrix holds them against real transfers.

mod calls;
mod collectives;
mod fallback;
mod fixtures;
mod general;
mod gpu;
mod memory;
mod properties;
mod transports;

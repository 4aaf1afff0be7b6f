//! This process itself, on either side: its place in a job, its signals, and how long it waits.

pub mod hang_timer;
pub mod interrupt;
mod place;
mod turn;

pub use place::*;
pub use turn::*;

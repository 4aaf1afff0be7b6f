//! What the plugin and the command's ranks need to use the fallback, which they never link.
//!
//! [`register`] its parameters, [`start`] it when a PML has won, and [`give_orders`] once MPI is up.

mod drive;
mod interface;
mod message;
mod parameters;

pub use drive::{
    FILE_NAME, give_orders, is_asked_for, refuse, register, seen, start, start_from_memory,
};
pub use facts::FallbackMode as Mode;
pub use interface::*;
pub use message::unavailable;

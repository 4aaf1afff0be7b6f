//! What `verify` tries: uses of each function in the table of calls.

mod check;
mod list;

pub use check::{Check, LARGE, RANKS, Shape, Side, Windows};
pub use list::CHECKS;

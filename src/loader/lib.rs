//! The dynamic loader: which libraries are in this process, and what they export.

mod faults;
mod library;

pub use faults::*;
pub use library::*;

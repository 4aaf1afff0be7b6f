//! The dynamic loader: which libraries are in this process, and what they export.

mod dynamic;
mod faults;
mod library;

pub use dynamic::*;
pub use faults::*;
pub use library::*;

//! The command line.

mod arguments;
mod seconds;

pub use arguments::*;
pub use seconds::seconds;

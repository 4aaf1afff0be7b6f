//! The command line.

mod arguments;
mod format;
mod parse;
mod seconds;
mod topic;

pub use arguments::*;
pub use format::*;
pub use parse::{definition, read};
pub use seconds::seconds;

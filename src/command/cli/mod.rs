//! The command line.

mod arguments;
mod format;
mod parse;
mod run;
mod seconds;
mod topic;

pub use arguments::*;
pub use format::*;
pub use parse::{definition, read};
pub use run::RunOptions;
pub use seconds::seconds;

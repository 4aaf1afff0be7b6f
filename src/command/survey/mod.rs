//! What is known of a job, as plain values: the verdict for all its ranks, or why there is none.

mod measured;
mod merge;
mod plugin;
mod unfinished;

pub use merge::*;
pub use unfinished::Unfinished;

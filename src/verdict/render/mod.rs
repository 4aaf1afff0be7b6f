//! Verdicts and findings as text for people.

mod ranges;
mod summary;
mod text;

pub use summary::*;
pub use text::*;

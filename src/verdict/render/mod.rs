//! Verdicts and findings as text for people.

mod ranges;
mod rank;
mod summary;
mod text;
mod turn;

pub use ranges::Runs;
pub use rank::*;
pub use summary::*;
pub use text::*;
pub use turn::*;

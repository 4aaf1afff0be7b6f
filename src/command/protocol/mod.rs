//! What the command and its ranks say to each other. It imports nothing else of the command.

mod application;
mod bandwidth;
pub mod checks;
mod messages;
mod observation;

pub use application::*;
pub use bandwidth::*;
pub use messages::*;
pub use observation::*;

//! `install` and `uninstall`: place and remove the libraries that the command carries.

mod carried;
mod change;
mod launched;
mod place;

pub use carried::*;
pub use change::link;
pub use place::{install, uninstall};

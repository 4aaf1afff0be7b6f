//! `install` and `uninstall`: place and remove the libraries that the command carries.

mod carried;
mod change;
mod folder;
mod launched;
mod place;
mod remove;

pub use carried::*;
pub use change::link;
pub use place::install;
pub use remove::uninstall;

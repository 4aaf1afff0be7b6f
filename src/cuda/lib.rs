//! The CUDA driver API, declared once for the plugin, the fallback and the command.
//!
//! cudarc gives the types and constants, and each declaration here is checked against its own at
//! compile time. Its loader is of no use to a guest in someone else's process: it prefers the
//! toolkit's stub, panics when there is no driver, and cannot hold a result code newer than itself.

mod driver;
mod error;

pub use cudarc::driver::sys;
pub use driver::{Driver, LIBRARY};
pub use error::Error;

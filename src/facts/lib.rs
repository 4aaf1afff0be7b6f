//! What was seen in one process, as plain values.

#![forbid(unsafe_code)]

mod fallback;
mod gpu;
mod list;
mod order;
mod process;
mod quirk;
mod setting;
mod transport;
mod version;

pub use fallback::*;
pub use gpu::*;
pub use list::*;
pub use order::*;
pub use process::*;
pub use quirk::*;
pub use setting::*;
pub use transport::*;
pub use version::*;

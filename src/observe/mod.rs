//! Reads the running process. All knowledge of foreign binary interfaces is here.
//!
//! Nothing in this layer but [`investigate`] loads a library, initialises CUDA, creates a
//! context, starts a thread or waits for another rank.

#[allow(non_camel_case_types, dead_code)]
pub(crate) mod abi;
pub mod cuda;
mod gather;
pub(crate) mod host;
mod investigate;
pub(crate) mod loader;
pub(crate) mod modex;
mod nodes;
mod origins;
pub(crate) mod selection;
mod standalone;
mod transport;
mod ucx;
mod ucx_settings;
pub(crate) mod vars;
mod wrap;

pub use gather::gather;
pub use investigate::investigate;
pub use standalone::{Stage, watch};

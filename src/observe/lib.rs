//! Reads the running process.
//!
//! Nothing in this layer but [`investigate`] loads a library, initialises CUDA, creates a
//! context, starts a thread or waits for another rank.

#[allow(non_camel_case_types, dead_code)]
mod abi;
mod config_files;
mod cuda_support;
pub mod driver;
mod gather;
mod image;
mod investigate;
mod kernel_module;
mod libfabric;
mod nodes;
mod origins;
mod refusal;
pub mod selection;
mod standalone;
mod transport;
mod ucc;
mod ucx;
mod ucx_config;
mod ucx_settings;

pub use config_files::of_open_mpi as read_parameter_file;
pub use gather::gather;
pub use investigate::investigate;
pub use ompi::guard::EntryPoint;
pub use standalone::{
    FallbackChoice, Stage, carry_fallback, gather_after_init, staging_everything, watch,
};

//! An Open MPI installation: where it is, what its programs print, and whether it has the plugin.

mod find;
mod ompi_info;
mod output;
mod plugin;
mod programs;

pub use find::*;
pub use ompi_info::*;
pub use output::Output;
pub use plugin::*;
pub use programs::{command, missing_home};

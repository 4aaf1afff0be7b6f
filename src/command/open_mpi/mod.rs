//! An Open MPI installation from the outside: where it is, and what its programs print.

mod find;
mod ompi_info;
mod output;

pub use find::*;
pub use ompi_info::*;
pub use output::Output;

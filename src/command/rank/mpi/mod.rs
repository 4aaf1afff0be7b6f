//! Open MPI's C interface, loaded at run time so that the command links no MPI.

mod api;
mod function;
mod objects;
mod world;

pub use api::{Address, Comm, Type};
pub use function::{Function, Request};
pub use objects::{Datatype, File, Operator, Window};
pub use world::Mpi;

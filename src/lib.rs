//! Whether Open MPI really accepts CUDA device buffers, why not, and how to fix it.
//!
//! Data flows one way: [`observe`] reads the running process into [`facts`], [`decide`] turns
//! those into a verdict, and `publish` or [`render`] hands that on. `plugin` is the component
//! that Open MPI loads; the command drives the same steps from its own ranks.

pub mod decide;
pub mod facts;
#[cfg(test)]
mod fuzz;
mod guard;
pub mod observe;
mod plugin;
mod publish;
pub mod render;

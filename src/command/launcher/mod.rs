//! The launcher's side: starts a job of our own ranks on this host and listens to them.

mod job;
mod mpirun;
mod survey;

pub use job::{Job, News};
pub use mpirun::Launch;
pub use survey::survey;

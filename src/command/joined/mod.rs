//! The command as a rank of a job that the user has started with `mpirun` or `srun`.
//!
//! There is no launcher's side then, so the ranks time themselves and one of them prints.

mod member;
mod watchdog;

pub use member::*;

//! Everything that calls the CUDA driver. It never calls `cuInit`.

mod context;
mod copy;
mod pointer;
mod pool;
mod sparse;

pub use copy::{Direction, Located, copy, copy_directly};
pub use pointer::{Allocation, allocation_at, is_host_memory, load_driver};
pub use pool::{HostBuffer, set_pinned_limit};
pub use sparse::SparseBuffer;

//! The rules that turn facts into a verdict, one file for each layer of Open MPI.

mod btl_settings;
mod coll;
mod components;
mod cuda_context;
mod cuda_ipc;
mod cuda_support;
mod decide;
mod fallback;
mod forwarding;
mod gaps;
mod gpu;
mod memory;
mod ofi;
mod p2p;
mod ranks;
mod rma;
mod selection;
mod smcuda;
mod speed;
#[cfg(test)]
mod tests;
mod ucx;

pub use cuda_ipc::add_cuda_ipc_trial;
pub use decide::decide;
pub use fallback::{FALLBACK_VARIABLE, NOT_STAGED, may_have_gpu};
pub use gpu::{device_is_visible, missing_driver};
pub use ranks::ranks_disagree;

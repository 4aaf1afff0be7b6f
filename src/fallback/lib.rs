//! The library that the plugin loads when `mpi_cuda_fallback` asks for it.
//!
//! It stands between MPI's functions and the PML, the collectives and the convertor. A call on
//! host memory passes through. For one on device memory, [`policy`] says whether to stage it.
//! `docs/fallback.md` lists the invariants.

mod accelerator;
mod callers;
mod coll;
mod counters;
mod datatype;
mod entry;
mod failure;
mod imports;
mod internals;
mod kept;
mod memory;
mod pack;
mod pml;
mod policy;
mod request;
mod self_btl;
mod staging;

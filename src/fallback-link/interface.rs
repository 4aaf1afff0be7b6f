//! The one symbol that the fallback exports, and what passes through it.

use facts::FallbackMode;
use std::ffi::CStr;
use verdict::MemoryKind;
use verdict::calls::{Arguments, Call, Coverage};

pub const SYMBOL: &CStr = c"ompi_cuda_aware_fallback";

/// Two libraries with the same number agree on all of these types.
pub const BUILD: u64 = match u64::from_str_radix(env!("FALLBACK_BUILD"), 10) {
    Ok(number) => number,
    Err(_) => panic!("build.rs gives a number"),
};

#[repr(C)]
pub struct Interface {
    /// Stays first in every release, and is all that may be read before it has been compared.
    pub build: u64,
    /// Call it when a PML has won, before the coll components are asked, with no other thread in
    /// Open MPI. Device buffers pass untouched until there are orders.
    pub start: unsafe fn(&Start) -> Outcome,
    /// They hold until MPI is finalized.
    pub give_orders: fn(&Orders),
}

#[derive(Clone, Copy)]
pub struct Start {
    pub mode: FallbackMode,
    pub most_pinned_bytes: usize,
    /// Told why the fallback wraps nothing: during the start, or when the first communicator is made.
    pub on_refusal: fn(&str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    InPlace,
    InPlaceWithAccelerator,
    NoDriver,
    Refused,
}

#[derive(Clone, Copy)]
pub struct Orders {
    pub mode: FallbackMode,
    /// What works without the fallback.
    pub native: Coverage,
    /// pml/ucx packs even a single element of a padded datatype (`pml_ucx_datatype.c`, 5.0.10).
    pub packs_any_padding: bool,
    /// accelerator/cuda runs, and must not be shown pool or VMM memory.
    pub accelerator_fails_on_pools: bool,
    /// Ends the job.
    pub stop: fn(&Stop) -> !,
}

/// A call that would fail.
pub struct Stop<'a> {
    /// The function that the program has called.
    pub function: &'a str,
    pub call: Call,
    pub arguments: &'a Arguments,
    pub kind: MemoryKind,
}

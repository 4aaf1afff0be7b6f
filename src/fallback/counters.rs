//! The MPI_T performance variables.

use ompi::abi::*;
use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU64, Ordering};

static CALLS: AtomicU64 = AtomicU64::new(0);
static BYTES: AtomicU64 = AtomicU64::new(0);

pub fn add_call() {
    CALLS.fetch_add(1, Ordering::Relaxed);
}

pub fn add_bytes(bytes: usize) {
    BYTES.fetch_add(bytes as u64, Ordering::Relaxed);
}

pub fn register() {
    register_one(
        c"cuda_fallback_staged_calls",
        c"Calls that mpi_cuda_fallback has staged through host memory; each start of a persistent request is one",
        &CALLS,
    );
    register_one(
        c"cuda_fallback_staged_bytes",
        c"Bytes that mpi_cuda_fallback has copied from and to device memory",
        &BYTES,
    );
}

fn register_one(name: &CStr, help: &CStr, storage: &'static AtomicU64) -> Option<()> {
    // SAFETY: with no callbacks, Open MPI reads the storage itself (mca_base_pvar.c, 4.1.6 and
    // 5.0.10). This library is never unloaded.
    unsafe {
        ompi::host::function::<oca_pvar_register_fn>(c"mca_base_pvar_register")?(
            c"ompi".as_ptr(),
            c"mpi".as_ptr(),
            null(),
            name.as_ptr(),
            help.as_ptr(),
            OCA_VAR_LEVEL_1 as _,
            OCA_PVAR_CLASS_COUNTER as _,
            OCA_VAR_TYPE_UNSIGNED_LONG_LONG as _,
            null_mut(),
            0,
            OCA_PVAR_READONLY_AND_CONTINUOUS as _,
            null_mut(),
            null_mut(),
            null_mut(),
            storage.as_ptr().cast(),
        )
    };
    Some(())
}

//! The one abort of `MPI_Init` that concerns CUDA and comes before any component loads.

use crate::cuda_support;
use crate::gather::gather;
use facts::{Facts, Source};
use ompi::host::{self, Host};
use ompi::vars;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

type InitUtil = Option<unsafe extern "C" fn(*mut c_int, *mut c_void) -> c_int>;

/// The facts, if the coming `MPI_Init` will abort because `opal_cuda_support` is on in a build
/// without CUDA (`ompi/runtime/ompi_mpi_params.c`, 4.1.6 and 5.0.10).
///
/// In such a build this makes Open MPI read its parameter files early, so it is for the command's
/// disposable ranks.
pub fn refusal_to_start() -> Option<Facts> {
    let host = Host::get()?;
    // SAFETY: the flag is one byte, and is set at compile time.
    if unsafe { host::read::<u8>(c"opal_built_with_cuda_support") }? != 0 {
        return None;
    }
    // SAFETY: `MPI_T_init_thread` makes the same call before `MPI_Init`, and the calls are counted.
    if unsafe { host::function::<InitUtil>(c"opal_init_util")?(null_mut(), null_mut()) } != 0 {
        return None;
    }
    let current = vars::mca("opal_cuda_support")?;
    // The old spelling is registered later, and then wins over all but the override file.
    let old = vars::unregistered("mpi_cuda_support")
        .filter(|_| !matches!(current.source, Source::Override(_)));
    old.as_ref().unwrap_or(&current).flag()?.then_some(())?;

    let mut facts = gather(None);
    facts.version = Some(host.version);
    facts.cuda_support.requested = true;
    let name = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    facts.job.host = name.trim().into();
    let number = |name| vars::environment(name)?.value.parse().ok();
    facts.job.size = number("OMPI_COMM_WORLD_SIZE").unwrap_or(1);
    facts.job.local_size = number("OMPI_COMM_WORLD_LOCAL_SIZE").unwrap_or(1);
    facts.job.local_rank = number("OMPI_COMM_WORLD_LOCAL_RANK").unwrap_or(0);
    for setting in [
        Some(current),
        old,
        vars::environment("CUDA_VISIBLE_DEVICES"),
    ] {
        facts
            .settings
            .extend(setting.map(|setting| (setting.name.clone(), setting)));
    }
    cuda_support::gpu(&mut facts);
    Some(facts)
}

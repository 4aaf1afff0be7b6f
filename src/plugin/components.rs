//! The components that Open MPI loads. Each entry point is a guard around a step of `run`.

use crate::run;
use observe::selection;
use ompi::abi::*;
use ompi::component::{Exported, component};
use ompi::guard::{EntryPoint, guarded};
use ompi::phase::{AfterModex, Runtime};
use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

// With the unwinder linked in, we need no libgcc_s. Loading the system's would put it in the place
// of a newer one that the program loads later, and lengthen every symbol lookup in the process.
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

#[unsafe(export_name = "mca_hook_cuda_aware_component")]
pub static HOOK: Exported<oca_hook_component> = Exported(oca_hook_component {
    base: component(
        "ompi",
        "hook",
        [1, 0, 0],
        Some(register),
        Some(open),
        Some(close),
    ),
    before_init: [null_mut(); _],
    init_bottom: Some(init_bottom),
    init_error: Some(selection::init_error),
    finalize: [null_mut(); _],
});

/// The same library under a second name. This framework opens before 5.0 loads accelerator/cuda,
/// which is too early for any hook (opal/runtime/opal_init.c, 5.0.10).
#[unsafe(export_name = "mca_reachable_cuda_aware_component")]
pub static REACHABLE: Exported<oca_component_base> = Exported(component(
    "opal",
    "reachable",
    [2, 0, 0],
    None,
    Some(open_early),
    None,
));

/// The hook belongs to this library's own copy of the standard library, not to the program's.
fn silence_panics() {
    std::panic::set_hook(Box::new(|panic| tracing::error!("stepping aside: {panic}")));
}

/// Neither `register` nor `open` ever fails: a user may have named us in `hook`, and that would
/// then stop the job.
extern "C" fn register() -> c_int {
    silence_panics();
    guarded(EntryPoint::Register, run::register);
    0
}

extern "C" fn open() -> c_int {
    guarded(EntryPoint::Open, run::open);
    0
}

extern "C" fn init_bottom(_: c_int, _: *mut *mut c_char, _: c_int, _: *mut c_int) {
    guarded(EntryPoint::InitBottom, || {
        // SAFETY: this hook is the last step of `MPI_Init`.
        match unsafe { Runtime::new().map(|runtime| AfterModex::new(runtime)) } {
            Some(phase) => run::finish(&phase),
            None => run::finish_in_unknown_open_mpi(),
        }
    });
}

extern "C" fn close() -> c_int {
    guarded(EntryPoint::Close, run::close);
    0
}

extern "C" fn open_early() -> c_int {
    silence_panics();
    guarded(EntryPoint::OpenEarly, run::open_early);
    OCA_ERR_NOT_AVAILABLE
}

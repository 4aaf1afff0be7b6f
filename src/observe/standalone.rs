//! Watching from a program, with no component installed.

use crate::selection::{self, Event};
use facts::Facts;
use ompi::abi::*;
use ompi::guard::guarded;
use ompi::host::{Host, function};
use ompi::wrap::Wrap;
use once_cell::sync::OnceCell;
use std::ffi::c_int;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// A PML has won. The rest of `MPI_Init` may yet fail or hang.
    Selected,
    /// No PML can run, and Open MPI is about to abort.
    Failed,
}

type Listener = Box<dyn Fn(Stage, Facts) + Send + Sync>;

static LISTENER: OnceCell<Listener> = OnceCell::new();
static HOOK_OPEN: Wrap<unsafe extern "C" fn(c_int) -> c_int> = Wrap::new();

/// Watches the coming `MPI_Init`, so that [`super::gather`] can tell all that the plugin could.
/// Call it once, after libmpi is loaded. `listener` is called when PML selection ends.
pub fn watch(listener: impl Fn(Stage, Facts) + Send + Sync + 'static) {
    if let Some(host) = Host::get()
        && LISTENER.set(Box::new(listener)).is_ok()
    {
        selection::wrap_open(host, "ompi", "hook", &HOOK_OPEN, hook_open);
    }
}

unsafe extern "C" fn hook_open(flags: c_int) -> c_int {
    let status = selection::open_original(&HOOK_OPEN, flags);
    if status == 0 {
        guarded("hook_open", || {
            selection::begin(Host::get()?, listen);
            // SAFETY: a component of zeros has no callbacks, and Open MPI only reads the one that
            // we give it, which is never freed.
            unsafe {
                let hooks = oca_hook_component {
                    init_error: Some(selection::init_error),
                    ..std::mem::zeroed()
                };
                Some(function::<oca_register_hook_fn>(
                    c"ompi_hook_base_register_callbacks",
                )?(Box::leak(Box::new(hooks))))
            }
        });
    }
    status
}

fn listen(event: Event) {
    let stage = match event {
        Event::Selected => Stage::Selected,
        Event::Failed => Stage::Failed,
        Event::Exchanged | Event::Aborting => return,
    };
    LISTENER
        .get()
        .inspect(|listener| listener(stage, crate::gather::gather()));
}

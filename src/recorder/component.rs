//! The component through which Open MPI loads the recorder.
//!
//! It belongs to the `if` framework only because that one opens before the plugin's two
//! (opal/runtime/opal_init.c, 4.0.7 to 5.0.10). It declines as soon as it has been asked to register.

use crate::{journal, repository};
use loader::Library;
use ompi::abi::{OCA_ERR_NOT_AVAILABLE, oca_component_base};
use ompi::component::{Exported, component};
use ompi::guard::guarded;
use ompi::host::{self, Host};
use records::{CallListener, VerdictListener};
use std::ffi::{CStr, CString, OsStr, c_int};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

// As in the plugin, this spares the process the system's libgcc_s.
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

#[unsafe(export_name = "mca_if_cuda_aware_component")]
pub static COMPONENT: Exported<oca_component_base> = Exported(component(
    "opal",
    "if",
    [2, 0, 0],
    Some(register),
    None,
    None,
));

extern "C" fn register() -> c_int {
    std::panic::set_hook(Box::new(|_| {}));
    guarded("recorder_register", start);
    OCA_ERR_NOT_AVAILABLE
}

fn start() -> Option<()> {
    // `mpirun` and its daemons load components too, but not libmpi.
    host::library_name()?;
    loader::pin_self()?;
    let own = loader::path_of(start as *const _)?;
    let folder = Path::new(OsStr::from_bytes(own.as_bytes())).parent()?;
    if let Some(host) = Host::get() {
        // SAFETY: Open MPI is registering a component.
        unsafe {
            repository::add_overridden_path(host);
            repository::prefer(host, folder);
        }
    }
    // SAFETY: both libraries were built together with this one, and export these functions.
    unsafe {
        connect::<VerdictListener>(
            &folder.join("mca_hook_cuda_aware.so"),
            c"ompi_cuda_aware_watch",
            journal::verdict,
        );
        connect::<CallListener>(
            &folder.join("libompi_cuda_aware_fallback.so"),
            c"ompi_cuda_aware_fallback_watch",
            journal::device_call,
        )
    }
}

/// Loads a library for good, and gives it a listener.
///
/// # Safety
/// The library is one of ours from the same build, in which `function` is a Rust `fn(Listener)`.
unsafe fn connect<Listener>(library: &Path, function: &CStr, listener: Listener) -> Option<()> {
    let path = CString::new(library.to_owned().into_os_string().into_vec()).ok()?;
    // SAFETY: our libraries run no code when they are loaded; the caller vouches for the type.
    unsafe {
        let library = Library::open(&path, libc::RTLD_LAZY).ok()??;
        library.function::<Option<fn(Listener)>>(function)?(listener);
        std::mem::forget(library);
    }
    Some(())
}

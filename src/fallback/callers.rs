//! Which of MPI's functions the program has called, which the PML is not told.

use once_cell::sync::Lazy;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Open MPI is never this many calls deep.
const MOST_FRAMES: usize = 48;

// With the unwinder linked in, we need no libgcc_s, of which the program may bring a newer one.
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
}

/// The return addresses on this thread's stack, the innermost first. It takes some microseconds.
fn return_addresses() -> Vec<usize> {
    unsafe extern "C" fn note(frame: *mut c_void, addresses: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes its own frame and our vector.
        let addresses = unsafe { &mut *addresses.cast::<Vec<usize>>() };
        // SAFETY: as above.
        addresses.push(unsafe { _Unwind_GetIP(frame) });
        c_int::from(addresses.len() == MOST_FRAMES)
    }

    let mut addresses = Vec::<usize>::with_capacity(MOST_FRAMES);
    // SAFETY: `note` takes the data for the type that it has.
    unsafe { _Unwind_Backtrace(note, (&raw mut addresses).cast()) };
    addresses
}

/// Whether `opal_progress` is on this thread's stack, so that the call is not the program's.
pub fn is_within_progress() -> bool {
    static PROGRESS: Lazy<Range<usize>> = Lazy::new(|| code_of(c"opal_progress"));
    return_addresses()
        .iter()
        .any(|address| PROGRESS.contains(address))
}

/// The addresses of a function of Open MPI's. Empty if it has no such function.
pub fn code_of(name: &CStr) -> Range<usize> {
    let code = ompi::host::symbol::<c_void>(name).and_then(|start| {
        Some(start.addr().get()..start.addr().get() + loader::symbol_size(start)?)
    });
    code.unwrap_or_default()
}

/// The name of the outermost MPI function on this thread's stack.
pub fn mpi_function() -> Option<String> {
    static NAMES: Mutex<BTreeMap<usize, Option<String>>> = Mutex::new(BTreeMap::new());
    let addresses = return_addresses();
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = |address: usize| {
        names
            .entry(address)
            .or_insert_with(|| name_at(address))
            .clone()
    };
    addresses.into_iter().rev().find_map(name)
}

fn name_at(address: usize) -> Option<String> {
    let mut found = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: dladdr only compares the address, and leaves the name null or terminated.
    let symbol = unsafe {
        libc::dladdr(address as *const c_void, found.as_mut_ptr());
        loader::text(found.assume_init().dli_sname)
    };
    let name = symbol.strip_prefix('P').unwrap_or(&symbol);
    // The Fortran functions, such as MPI_SEND, call those of C.
    let is_of_c = name.contains(|letter: char| letter.is_ascii_lowercase())
        && !name.ends_with("_f")
        && !name.ends_with("_f08");
    (is_of_c && (name.starts_with("MPI_") || name.starts_with("MPIX_"))).then(|| name.into())
}

//! Turns a rank's fatal signals into reports.
//!
//! Most failures are host code touching the device buffer, whose addresses the driver keeps
//! inaccessible. The handler reports that and makes those addresses accessible. The call then
//! completes on meaningless bytes, MPI's state stays sound, and the next check needs no new job.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::protocol::Event;

use super::link;

/// Linux's `si_code` for an address that is mapped but not accessible.
const SEGV_ACCERR: c_int = 2;

/// The start and the end of the device buffer's pages.
static DEVICE_PAGES: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
static OPENED: AtomicBool = AtomicBool::new(false);

/// Replaces the handlers of Open MPI and UCX, whose backtraces take long and tell nothing new.
pub fn catch(device_memory: Range<usize>) {
    let page = rustix::param::page_size();
    DEVICE_PAGES[0].store(device_memory.start / page * page, Ordering::SeqCst);
    DEVICE_PAGES[1].store(device_memory.end.next_multiple_of(page), Ordering::SeqCst);
    for signal in [
        libc::SIGSEGV,
        libc::SIGBUS,
        libc::SIGABRT,
        libc::SIGILL,
        libc::SIGFPE,
    ] {
        // SAFETY: zeroes are a valid `sigaction`; `handle` has the type that SA_SIGINFO asks for,
        // and makes only system calls and atomic accesses.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// Whether host code has touched the device buffer since the last call. Makes it inaccessible again.
pub fn take_touched() -> bool {
    let touched = OPENED.swap(false, Ordering::SeqCst);
    if touched {
        protect(libc::PROT_NONE);
    }
    touched
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`; the address is only compared.
    let (code, address) = unsafe { ((*info).si_code, (*info).si_addr() as usize) };
    if (signal, code) == (libc::SIGSEGV, SEGV_ACCERR) && device_pages().contains(&address) {
        link::send_from_signal_handler(&Event::Touched);
        if !OPENED.swap(true, Ordering::SeqCst) && protect(libc::PROT_READ | libc::PROT_WRITE) {
            return;
        }
    }
    link::send_from_signal_handler(&Event::Crashed(signal));
    link::give_up();
}

fn device_pages() -> Range<usize> {
    DEVICE_PAGES[0].load(Ordering::SeqCst)..DEVICE_PAGES[1].load(Ordering::SeqCst)
}

fn protect(access: c_int) -> bool {
    let pages = device_pages();
    // SAFETY: the pages are the host's view of our own device buffer, which no Rust reference covers.
    unsafe { libc::mprotect(pages.start as *mut c_void, pages.len(), access) == 0 }
}

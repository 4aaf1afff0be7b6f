//! Explains the segmentation fault that a device buffer causes.
//!
//! The handler runs once, in a dying process. It uses only memory that was set aside beforehand.

use super::crash_message::CrashMessage;
use libc::{SIGSEGV, c_int, c_void, sigaction, siginfo_t};
use ompi::stderr;
use std::io::Write;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

/// The address is mapped but may not be touched, as device memory is.
const SEGV_ACCERR: c_int = 2;

/// The libraries whose handlers always end the process: Open MPI's (opal/util/stacktrace.c, 4.1.6
/// and 5.0.10) and UCX's (src/ucs/debug/debug.c, 1.18). Julia's and the JVM's recover from faults.
const FATAL_HANDLERS: [&str; 2] = ["libopen-pal", "libucs"];

type Handler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

struct Prepared {
    message: CrashMessage,
    previous: sigaction,
}

/// Never freed, since a handler may be running.
static PREPARED: AtomicPtr<Prepared> = AtomicPtr::new(null_mut());

fn current() -> Option<sigaction> {
    let mut action = MaybeUninit::uninit();
    // SAFETY: this only reads the action, and fills it on success.
    unsafe { (sigaction(SIGSEGV, null(), action.as_mut_ptr()) == 0).then(|| action.assume_init()) }
}

/// Does nothing unless the handler in place is Open MPI's or UCX's.
pub fn arm(message: CrashMessage) -> Option<()> {
    disarm();
    let previous = current().filter(|action| action.sa_flags & libc::SA_SIGINFO != 0)?;
    let library = loader::path_of(previous.sa_sigaction as *const c_void)?;
    let file = library.to_bytes().rsplit(|byte| *byte == b'/').next()?;
    FATAL_HANDLERS
        .iter()
        .find(|owner| file.starts_with(owner.as_bytes()))?;
    PREPARED.store(
        Box::into_raw(Box::new(Prepared { message, previous })),
        Ordering::Release,
    );
    let ours = sigaction {
        sa_sigaction: handle as Handler as usize,
        // Our handler stays in place while it runs, so that it can tell who called it.
        sa_flags: previous.sa_flags & !libc::SA_RESETHAND,
        ..previous
    };
    // SAFETY: the handler has the form that SA_SIGINFO calls for, and is never unloaded.
    (unsafe { sigaction(SIGSEGV, &ours, null_mut()) } == 0).then_some(())
}

/// Puts the earlier handler back, unless somebody has replaced ours since. Returns whether it did.
pub fn disarm() -> bool {
    // SAFETY: the pointer is null or never freed, and the action is one that the kernel gave us.
    unsafe {
        PREPARED
            .load(Ordering::Acquire)
            .as_ref()
            .is_some_and(|prepared| {
                current().is_some_and(|action| action.sa_sigaction == handle as Handler as usize)
                    && sigaction(SIGSEGV, &prepared.previous, null_mut()) == 0
            })
    }
}

/// Prints the message in one write, the first time only.
fn explain(message: &CrashMessage) {
    static TAKEN: AtomicBool = AtomicBool::new(false);
    /// Not on the stack, since a signal stack may be small.
    static mut BUFFER: [u8; 8192] = [0; _];
    if !TAKEN.swap(true, Ordering::Relaxed) {
        let buffer = &raw mut BUFFER;
        // SAFETY: only the one caller that set `TAKEN` comes here.
        let mut text = std::io::Cursor::new(unsafe { &mut *buffer }.as_mut_slice());
        // What does not fit is left out.
        let _ = write!(text, "{message}");
        stderr::write(&text.get_ref()[..text.position() as usize]);
    }
}

/// Nothing here allocates, locks or can panic.
unsafe extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: `PREPARED` was set before we were installed, and `info` is null or the kernel's. The
    // earlier handler was installed with SA_SIGINFO, so it has this signature.
    unsafe {
        let Some(prepared) = PREPARED.load(Ordering::Acquire).as_ref() else {
            return;
        };
        // Otherwise a later handler has called us, and expects the earlier one to run.
        let called_by_kernel = disarm();
        let code = info.as_ref().map_or(0, |info| info.si_code);
        if code == SEGV_ACCERR {
            explain(&prepared.message);
        }
        // A real fault happens again on return, and then the backtrace has no frame of ours.
        if !(called_by_kernel && code > 0) {
            std::mem::transmute::<usize, Handler>(prepared.previous.sa_sigaction)(
                signal, info, context,
            );
        }
    }
}

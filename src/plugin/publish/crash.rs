//! Explains the segmentation fault that a device buffer causes.
//!
//! The handler runs once, in a dying process. It uses only what was prepared beforehand.

use libc::{SIGSEGV, c_int, c_void, sigaction, siginfo_t};
use ompi::stderr;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

/// The address is mapped but may not be touched, as device memory is.
const SEGV_ACCERR: c_int = 2;

/// Whose handlers always end the process. Julia's and the JVM's handle faults as a matter of course.
const FATAL_HANDLERS: [&str; 2] = ["libopen-pal", "libucs"];

type Handler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

struct Prepared {
    text: String,
    previous: sigaction,
    said: AtomicBool,
}

/// Never freed, since a handler may be running.
static PREPARED: AtomicPtr<Prepared> = AtomicPtr::new(null_mut());

fn current() -> Option<sigaction> {
    let mut action = MaybeUninit::uninit();
    // SAFETY: this only reads the action, and fills it on success.
    unsafe { (sigaction(SIGSEGV, null(), action.as_mut_ptr()) == 0).then(|| action.assume_init()) }
}

/// Does nothing unless the handler in place is Open MPI's or UCX's.
pub fn arm(text: String) -> Option<()> {
    disarm();
    let previous = current().filter(|action| action.sa_flags & libc::SA_SIGINFO != 0)?;
    let (library, _) = loader::describe(previous.sa_sigaction as *const c_void)?;
    let file = library.to_bytes().rsplit(|byte| *byte == b'/').next()?;
    FATAL_HANDLERS
        .iter()
        .find(|owner| file.starts_with(owner.as_bytes()))?;
    PREPARED.store(
        Box::into_raw(Box::new(Prepared {
            text,
            previous,
            said: AtomicBool::new(false),
        })),
        Ordering::Release,
    );
    let ours = sigaction {
        sa_sigaction: handle as Handler as usize,
        ..previous
    };
    // SAFETY: the handler has the form that SA_SIGINFO calls for, and is never unloaded.
    (unsafe { sigaction(SIGSEGV, &ours, null_mut()) } == 0).then_some(())
}

/// Puts the earlier handler back, unless somebody has replaced ours since.
pub fn disarm() {
    // SAFETY: the pointer is null or never freed, and the action is one that the kernel gave us.
    unsafe {
        if let Some(prepared) = PREPARED.load(Ordering::Acquire).as_ref()
            && current().is_some_and(|action| action.sa_sigaction == handle as Handler as usize)
        {
            sigaction(SIGSEGV, &prepared.previous, null_mut());
        }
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
        let code = info.as_ref().map_or(0, |info| info.si_code);
        if code == SEGV_ACCERR && !prepared.said.swap(true, Ordering::Relaxed) {
            stderr::write(prepared.text.as_bytes());
        }
        if code > 0 {
            // A real fault: it happens again on return, and the backtrace has no frame of ours.
            sigaction(signal, &prepared.previous, null_mut());
        } else {
            std::mem::transmute::<usize, Handler>(prepared.previous.sa_sigaction)(
                signal, info, context,
            );
        }
    }
}

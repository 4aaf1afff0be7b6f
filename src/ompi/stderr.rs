//! Standard error, written so that a closed pipe cannot kill the job.

use std::io;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

pub const PREFIX: &str = "ompi-cuda-aware: ";

/// One write, so that lines of different ranks do not mix.
pub fn say(text: &str) {
    write(format!("{PREFIX}{}\n", text.trim_end()).as_bytes());
}

/// Async-signal-safe: system calls only.
pub fn write(bytes: &[u8]) {
    let (mut pipe, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read, and the mask is put back as it was.
    unsafe {
        libc::sigemptyset(pipe.as_mut_ptr());
        libc::sigaddset(pipe.as_mut_ptr(), libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, pipe.as_ptr(), before.as_mut_ptr());
        let failed = libc::write(libc::STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()) < 0;
        if failed && io::Error::last_os_error().kind() == io::ErrorKind::BrokenPipe {
            libc::sigtimedwait(
                pipe.as_ptr(),
                null_mut(),
                &libc::timespec {
                    tv_sec: 0,
                    tv_nsec: 0,
                },
            );
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), null_mut());
    }
}

//! Runs the launch line so that its streams, its signals and its exit status are as without us.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, mem, ptr};

use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
use rustix::process::{Resource, Rlimit, Signal, set_parent_process_death_signal, setrlimit};

/// What people and schedulers send to end a job or to warn it.
const PASSED_ON: [i32; 8] = [
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU,
];

/// Proof that those signals now wait to be asked for. They do until we exit, so that none cuts the report short.
pub struct Signals {
    held: libc::sigset_t,
    inherited_mask: libc::sigset_t,
}

impl Signals {
    pub fn hold() -> Self {
        // SAFETY: zeroes are a valid set, and the calls write only to the sets that they are given.
        // With SIGCHLD ignored, there would be no exit status to read.
        unsafe {
            let (mut held, mut inherited_mask) = (mem::zeroed(), mem::zeroed());
            libc::sigemptyset(&mut held);
            for signal in PASSED_ON.into_iter().chain([SIGCHLD]) {
                libc::sigaddset(&mut held, signal);
            }
            libc::sigprocmask(libc::SIG_BLOCK, &held, &mut inherited_mask);
            libc::signal(SIGCHLD, libc::SIG_DFL);
            Self {
                held,
                inherited_mask,
            }
        }
    }

    /// The job stays in our process group, so that it keeps the terminal.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mask = self.inherited_mask;
        // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
        unsafe {
            command.pre_exec(move || {
                libc::sigprocmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
                Ok(set_parent_process_death_signal(Some(Signal::TERM))?)
            })
        };
        command.spawn()
    }

    /// Passes signals on until the job ends. `look` is called often at first, and then ever less.
    pub fn wait(&self, job: &mut Child, mut look: impl FnMut()) -> io::Result<ExitStatus> {
        let start = Instant::now();
        loop {
            if let Some(status) = job.try_wait()? {
                return Ok(status);
            }
            let pause = Duration::from_millis(10) + start.elapsed() / 20;
            match self.next(pause.min(Duration::from_secs(5))) {
                // The terminal has sent Ctrl-C to the job too, and `mpirun` takes a second one as
                // an order to exit without cleaning up.
                Some((SIGINT | SIGQUIT, libc::SI_KERNEL) | (SIGCHLD, _)) => {}
                // SAFETY: the job has not been reaped, so the number is still its own.
                Some((signal, _)) => _ = unsafe { libc::kill(job.id() as _, signal) },
                None => look(),
            }
        }
    }

    /// A signal, and the code that says who sent it.
    fn next(&self, limit: Duration) -> Option<(i32, i32)> {
        // SAFETY: zeroes are valid for both structs, and the call only fills in `info`.
        unsafe {
            let (mut info, mut time): (libc::siginfo_t, libc::timespec) = mem::zeroed();
            (time.tv_sec, time.tv_nsec) = (limit.as_secs() as _, limit.subsec_nanos() as _);
            let signal = libc::sigtimedwait(&self.held, &mut info, &time);
            (signal > 0).then_some((signal, info.si_code))
        }
    }
}

/// As a shell reports it.
pub fn status_number(status: ExitStatus) -> u8 {
    let number = status.code().or(status.signal().map(|signal| 128 + signal));
    number.unwrap_or(1) as u8
}

/// Dies of the signal that ended the job, if one did, so that a calling shell acts as it would have.
pub fn end_like(status: ExitStatus) -> u8 {
    if let Some(signal) = status.signal() {
        // Our core file would replace the job's.
        let none = Rlimit {
            current: Some(0),
            maximum: Some(0),
        };
        let _ = setrlimit(Resource::Core, none);
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    status_number(status)
}

//! Loads the fallback, starts it, and tells it what works without it.

use crate::interface::*;
use crate::message;
use crate::parameters::Settings;
use facts::{Facts, Fallback, FallbackMode, FallbackState, Job, Quirk};
use loader::Library;
use ompi::phase::{AfterModex, BeforeModex};
use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, RawFd};
use std::sync::{Mutex, MutexGuard, PoisonError};
use verdict::Verdict;
use verdict::render::reporting_delay;

/// It lies beside the plugin.
pub const FILE_NAME: &str = "libompi_cuda_aware_fallback.so";

struct State {
    settings: Settings,
    state: FallbackState,
    interface: Option<&'static Interface>,
    /// For the message of `abort`.
    native: Option<(Job, Verdict)>,
}

static STATE: Mutex<State> = Mutex::new(State {
    settings: Settings::DEFAULT,
    state: FallbackState::NotStarted,
    interface: None,
    native: None,
});

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Registers and reads the parameters, each time that Open MPI starts. `unset` is the mode where
/// the user gives none. A bad value adds a line to `complaints`.
pub fn register(unset: FallbackMode, complaints: &mut Vec<String>) {
    let settings = Settings::register(unset, complaints);
    let mut state = state();
    (state.settings, state.state) = (settings, FallbackState::NotStarted);
}

pub fn is_asked_for() -> bool {
    state().settings.mode != FallbackMode::Off
}

/// What is in place now.
pub fn seen() -> Fallback {
    let state = state();
    Fallback {
        mode: state.settings.mode,
        state: state.state.clone(),
    }
}

/// Records why the fallback is not in place.
pub fn refuse(why: &str) {
    state().state = FallbackState::Refused(why.into());
}

/// Loads and starts the library at `path`, unless this process can have no device memory. `facts`
/// are those of this moment, at which a PML has just won.
pub fn start(_: &BeforeModex, facts: &Facts, path: &CStr) {
    let Settings {
        mode,
        most_pinned_bytes,
    } = state().settings;
    if mode == FallbackMode::Off || !verdict::may_have_gpu(facts) {
        return;
    }
    let interface = match load(path) {
        Ok(interface) => interface,
        Err(why) => return refuse(&why),
    };
    // SAFETY: the coll components are asked after the modex, and start-up has one thread.
    let outcome = unsafe {
        (interface.start)(&Start {
            mode,
            most_pinned_bytes,
            on_refusal: refuse,
        })
    };
    if matches!(outcome, Outcome::InPlace | Outcome::InPlaceWithAccelerator) {
        let mut state = state();
        state.interface = Some(interface);
        state.state = FallbackState::InPlace {
            supplies_accelerator: outcome == Outcome::InPlaceWithAccelerator,
        };
    }
}

/// As [`start`], for a library that is in no file.
pub fn start_from_memory(phase: &BeforeModex, facts: &Facts, library: &[u8]) {
    match file_in_memory(library) {
        Ok(path) => start(phase, facts, &path),
        Err(error) => refuse(&format!("its library cannot be put in memory: {error}")),
    }
}

/// The file stays open, since the loader takes a later one with the same number for the same library.
fn file_in_memory(contents: &[u8]) -> std::io::Result<CString> {
    // SAFETY: the name is terminated. glibc before 2.27 has no function for this call.
    let number = unsafe {
        libc::syscall(
            libc::SYS_memfd_create,
            c"fallback".as_ptr(),
            libc::MFD_CLOEXEC,
        )
    };
    if number < 0 {
        return Err(std::io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and ours.
    ManuallyDrop::new(unsafe { File::from_raw_fd(number as RawFd) }).write_all(contents)?;
    Ok(CString::new(format!("/proc/self/fd/{number}"))?)
}

fn load(path: &CStr) -> Result<&'static Interface, String> {
    // SAFETY: the library runs no code when it is loaded.
    let library = unsafe { Library::open(path, libc::RTLD_NOW | libc::RTLD_LOCAL) }?;
    let interface = library
        .as_ref()
        .and_then(|library| library.symbol::<Interface>(SYMBOL));
    // SAFETY: in every release the symbol begins with its build, and ours is what we take it for.
    match interface.filter(|interface| unsafe { interface.cast::<u64>().read() } == BUILD) {
        Some(interface) => {
            std::mem::forget(library);
            // SAFETY: as above, and the library now stays loaded.
            Ok(unsafe { interface.as_ref() })
        }
        None => Err([
            &path.to_string_lossy(),
            " belongs to another build than the plugin",
        ]
        .concat()),
    }
}

/// From now on the fallback acts on device buffers. `facts` are the final ones.
pub fn give_orders(_: &AfterModex, facts: &Facts) {
    let (FallbackState::InPlace { .. }, Some(interface)) =
        (&facts.fallback.state, state().interface)
    else {
        return;
    };
    let native = verdict::decide(&Facts {
        fallback: Fallback::default(),
        ..facts.clone()
    });
    let orders = Orders {
        mode: facts.fallback.mode,
        native: native.native,
        packs_any_padding: facts.won("ucx"),
        accelerator_fails_on_pools: facts.cuda_support.accelerator.as_deref() == Some("cuda")
            && !facts.cuda_support.knows_pools
            && facts.has(Quirk::AcceleratorPushesContextOfBuffer),
        stop,
    };
    state().native = Some((facts.job.clone(), native));
    (interface.give_orders)(&orders);
}

/// Other threads that would fail wait at the lock. Of the ranks, the lowest is heard.
fn stop(stop: &Stop) -> ! {
    if let Some((job, native)) = &state().native {
        std::thread::sleep(reporting_delay(job, job.rank == 0));
        ompi::abort::say_before_abort(&message::stopping(stop, job, native));
    }
    ompi::abort::abort_job()
}

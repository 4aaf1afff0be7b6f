//! Watching from a program, with no component installed.

use crate::gather::gather;
use crate::refusal::refusal_to_start;
use crate::selection::{self, Event};
use facts::{Facts, FallbackMode};
use ompi::abi::*;
use ompi::guard::{EntryPoint, guarded};
use ompi::host::{Host, function};
use ompi::phase::{AfterModex, BeforeModex, Runtime};
use ompi::wrap::Wrap;
use once_cell::sync::OnceCell;
use std::ffi::c_int;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// A PML has won. The rest of `MPI_Init` may yet fail or hang.
    Selected,
    /// No PML can run, or CUDA support is demanded of a build without it, and Open MPI is about to abort.
    Failed,
}

type Listener = Box<dyn Fn(Stage, Facts) + Send + Sync>;

static LISTENER: OnceCell<Listener> = OnceCell::new();
static HOOK_OPEN: Wrap<unsafe extern "C" fn(c_int) -> c_int> = Wrap::new();

/// What a program does when `mpi_cuda_fallback` asks for the fallback.
pub enum FallbackChoice {
    /// It starts this library.
    Start(&'static [u8]),
    /// It ignores the parameter, as Open MPI does without the plugin.
    Ignore,
    /// It records that the fallback is not in place, for this reason.
    Refuse(String),
}

type Chooser = Box<dyn Fn() -> FallbackChoice + Send + Sync>;

static FALLBACK: OnceCell<Chooser> = OnceCell::new();

/// Has the coming `MPI_Init` read `mpi_cuda_fallback` as the plugin would. If that asks for the
/// fallback, `choose` is called when a PML has won.
pub fn carry_fallback(choose: impl Fn() -> FallbackChoice + Send + Sync + 'static) {
    FALLBACK.get_or_init(|| Box::new(choose));
}

fn start_fallback(phase: &BeforeModex) {
    let Some(choose) = FALLBACK.get().filter(|_| fallback_link::is_asked_for()) else {
        return;
    };
    match choose() {
        FallbackChoice::Start(library) => {
            fallback_link::start_from_memory(phase, &gather(Some(phase)), library);
        }
        FallbackChoice::Ignore => {}
        FallbackChoice::Refuse(why) => fallback_link::refuse(&why),
    }
}

/// Watches the coming `MPI_Init`, so that [`gather_after_init`] can tell all that the plugin could.
/// `listener` is called when PML selection ends. Does nothing a second time, or if libmpi is not
/// loaded.
pub fn watch(listener: impl Fn(Stage, Facts) + Send + Sync + 'static) {
    if let Some(facts) = refusal_to_start() {
        listener(Stage::Failed, facts);
    }
    if let Some(host) = Host::get()
        && LISTENER.set(Box::new(listener)).is_ok()
    {
        selection::wrap_open(host, "ompi", "hook", &HOOK_OPEN, hook_open);
    }
}

unsafe extern "C" fn hook_open(flags: c_int) -> c_int {
    // SAFETY: these are Open MPI's own arguments.
    let status = unsafe { selection::call_original_open(HOOK_OPEN.unwrap(), flags) };
    if status == 0 {
        guarded(EntryPoint::HookOpen, || {
            selection::begin(Host::get()?, listen);
            if FALLBACK.get().is_some() {
                let mut complaints = Vec::new();
                fallback_link::register(FallbackMode::Off, &mut complaints);
                let bad_mode =
                    (complaints.iter()).find(|line| line.starts_with("mpi_cuda_fallback "));
                bad_mode.inspect(|line| fallback_link::refuse(line.trim_end_matches('.')));
            }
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
    let (stage, runtime): (_, &Runtime) = match event {
        Event::Selected(phase) => {
            start_fallback(phase);
            (Stage::Selected, phase)
        }
        Event::Failed(runtime) => (Stage::Failed, runtime),
        Event::ModexDone(_) | Event::Aborting(_) => return,
    };
    LISTENER
        .get()
        .inspect(|listener| listener(stage, gather(Some(runtime))));
}

/// The facts of this process, whose `MPI_Init` was watched. From now on, a fallback that it carries acts.
///
/// # Safety
/// `MPI_Init` has returned, and `MPI_Finalize` is not called before this returns.
pub unsafe fn gather_after_init() -> Facts {
    // SAFETY: the runtime is up between those two calls, and the modex is past.
    let phase = unsafe { Runtime::new().map(|runtime| AfterModex::new(runtime)) };
    let facts = gather(phase.as_deref());
    phase.inspect(|phase| fallback_link::give_orders(phase, &facts));
    facts
}

/// Runs `work` while the fallback stages even what Open MPI could carry itself, so that the two can
/// be compared. `facts` are those of [`gather_after_init`].
///
/// # Safety
/// As for [`gather_after_init`].
pub unsafe fn staging_everything<T>(facts: &Facts, work: impl FnOnce() -> T) -> T {
    // SAFETY: the runtime is up, and the modex is past.
    let phase = unsafe { Runtime::new().map(|runtime| AfterModex::new(runtime)) };
    let judge_by = |facts| {
        if let Some(phase) = &phase {
            fallback_link::give_orders(phase, facts);
        }
    };
    // With no facts about Open MPI, no call is known to work, and `stage` takes all such calls.
    let nothing_known = Facts {
        fallback: facts.fallback.clone(),
        ..Facts::default()
    };
    judge_by(&nothing_known);
    let result = work();
    judge_by(facts);
    result
}

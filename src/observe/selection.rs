//! Watches PML selection, and records what is gone by the time it ends.
//!
//! Each wrapper calls the original with the same arguments and returns its result, whatever
//! happens to our own code. No send or receive function is touched.

use crate::driver;
use crate::ucx;
use crate::ucx_settings;
use facts::{Candidate, Facts, Outcome};
use ompi::abi::*;
use ompi::guard::{EntryPoint, guarded, has_panicked};
use ompi::host::{self, Host};
use ompi::phase::{AfterModex, BeforeModex, Runtime};
use ompi::vars;
use ompi::wrap::Wrap;
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The PMLs that selection asks when the `pml` parameter names none
/// (ompi/mca/pml/base/pml_base_frame.c, 4.1.6 and 5.0.10).
const ASKED_BY_DEFAULT: [&str; 4] = ["ob1", "ucx", "cm", "yalla"];
/// Reported as candidates even when they are not loaded.
const WELL_KNOWN: [&str; 3] = ["ob1", "ucx", "cm"];
/// Open MPI's generic failure, for the impossible case of a wrapper with no original.
const FAILURE: c_int = -1;

#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// A PML has won.
    Selected(&'a BeforeModex),
    /// No PML is left, and Open MPI is about to abort.
    Failed(&'a Runtime),
    /// The modex is over. Reported only after [`watch_modex`].
    ModexDone(&'a AfterModex),
    /// A PML had won, but `MPI_Init` is about to abort all the same.
    Aborting(&'a Runtime),
}

struct Watch {
    seen: Facts,
    /// The name of the PML that is wrapped by each of `PML_INITS`.
    asked: Vec<String>,
    listener: fn(Event),
    has_ended: bool,
}

type OpenFn = unsafe extern "C" fn(c_int) -> c_int;
type CollInitFn = unsafe extern "C" fn(bool, bool) -> c_int;
type PmlInitFn = unsafe extern "C" fn(*mut c_int, bool, bool) -> *mut c_void;

static WATCH: Mutex<Option<Watch>> = Mutex::new(None);
static BTL_OPEN: Wrap<OpenFn> = Wrap::new();
static PML_OPEN: Wrap<OpenFn> = Wrap::new();
static COLL_INIT: Wrap<CollInitFn> = Wrap::new();
static PML_INITS: [Wrap<PmlInitFn>; 4] = [const { Wrap::new() }; 4];
/// An init function is not told its component, so each needs a wrapper of its own.
const PML_WRAPPERS: [PmlInitFn; 4] = [pml_init::<0>, pml_init::<1>, pml_init::<2>, pml_init::<3>];

fn lock() -> MutexGuard<'static, Option<Watch>> {
    WATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

fn record<T>(change: impl FnOnce(&mut Watch) -> T) -> Option<T> {
    lock().as_mut().map(change)
}

fn notify(event: Event) {
    let listener = record(|watch| {
        watch.has_ended = true;
        watch.listener
    });
    listener.inspect(|listener| listener(event));
}

/// What was recorded, if we saw selection through to its end.
pub fn seen() -> Option<Facts> {
    record(|watch| (watch.has_ended && !has_panicked()).then(|| watch.seen.clone()))?
}

/// Starts watching. Open MPI opens the hook framework before the btl and pml frameworks
/// (ompi/runtime/ompi_mpi_init.c, 4.1.6; ompi/instance/instance.c, 5.0.10); begun any later, this
/// sees nothing, and the verdict is unknown.
pub fn begin(host: &Host, listener: fn(Event)) {
    let mut seen = Facts::default();
    // SAFETY: the flag is one byte in every series.
    seen.cuda_support.requested =
        unsafe { host::read::<u8>(c"opal_cuda_support") }.is_some_and(|flag| flag != 0);
    seen.gpu.context_at_init = driver::context_is_current();
    *lock() = Some(Watch {
        seen,
        asked: Vec::new(),
        listener,
        has_ended: false,
    });
    wrap_open(host, "opal", "btl", &BTL_OPEN, btl_open);
    wrap_open(host, "ompi", "pml", &PML_OPEN, pml_open);
}

pub(super) fn wrap_open(
    host: &Host,
    project: &str,
    name: &str,
    wrap: &Wrap<OpenFn>,
    replacement: OpenFn,
) {
    if let Some(framework) = host.framework(project, name) {
        // SAFETY: a framework is a static of a library that outlasts start-up.
        unsafe { wrap.wrap(&raw mut (*framework.as_ptr()).open, replacement) };
    }
}

// The `call_original` functions do nothing else, so that a memory checker's report shows whether a
// fault is Open MPI's or ours.

/// # Safety
/// Open MPI has just made this call to the wrapper.
pub(super) unsafe fn call_original_open(original: Option<OpenFn>, flags: c_int) -> c_int {
    let Some(open) = original else { return FAILURE };
    // SAFETY: Open MPI meant to make this very call.
    unsafe { open(flags) }
}

/// # Safety
/// As for [`call_original_open`].
unsafe fn call_original_pml_init(
    init: PmlInitFn,
    priority: *mut c_int,
    progress: bool,
    threads: bool,
) -> *mut c_void {
    // SAFETY: Open MPI meant to make this very call.
    unsafe { init(priority, progress, threads) }
}

/// # Safety
/// As for [`call_original_open`].
unsafe fn call_original_coll_init(
    original: Option<CollInitFn>,
    progress: bool,
    threads: bool,
) -> c_int {
    let Some(init) = original else { return FAILURE };
    // SAFETY: Open MPI meant to make this very call.
    unsafe { init(progress, threads) }
}

fn names(project: &str, framework: &str) -> Vec<String> {
    let components = Host::get().map(|host| host.components(project, framework));
    components
        .into_iter()
        .flatten()
        .map(|(name, _)| name)
        .collect()
}

unsafe extern "C" fn btl_open(flags: c_int) -> c_int {
    // SAFETY: these are Open MPI's own arguments.
    let status = unsafe { call_original_open(BTL_OPEN.unwrap(), flags) };
    guarded(EntryPoint::BtlOpen, || {
        record(|watch| watch.seen.opened_btls = names("opal", "btl"))
    });
    status
}

unsafe extern "C" fn pml_open(flags: c_int) -> c_int {
    let loaded = guarded(EntryPoint::PmlLoad, || names("ompi", "pml"));
    // SAFETY: these are Open MPI's own arguments.
    let status = unsafe { call_original_open(PML_OPEN.unwrap(), flags) };
    if status == 0 {
        guarded(EntryPoint::PmlOpen, || {
            // SAFETY: Open MPI starts its runtime before it opens this framework.
            let runtime = unsafe { Runtime::new() }?;
            watch_candidates(&runtime, &loaded?)
        });
    }
    status
}

/// The candidates of PML selection, before any is asked for its priority.
pub(super) fn initial_candidates(loaded: &[String], opened: &[String]) -> Vec<Candidate> {
    let selection = vars::mca("pml")
        .map(|setting| setting.value)
        .unwrap_or_default();
    let outcome = |name: &String| {
        if !facts::List::parse(&selection).admits(name) {
            Outcome::Excluded
        } else if opened.contains(name) {
            Outcome::NotAsked
        } else if loaded.contains(name) {
            Outcome::OpenFailed
        } else {
            vars::component_file("pml", name).map_or(Outcome::NotBuilt, Outcome::LoadFailed)
        }
    };
    let others = loaded
        .iter()
        .filter(|name| !WELL_KNOWN.contains(&name.as_str()))
        .cloned();
    let all = WELL_KNOWN.into_iter().map(String::from).chain(others);
    all.map(|name| Candidate {
        outcome: outcome(&name),
        name,
    })
    .collect()
}

/// Follows ompi/mca/pml/base/pml_base_select.c (4.1.6 and 5.0.10), which of a list of PMLs asks
/// only those that the list begins with.
/// pml/monitoring and pml/v are left alone: they take over from the real winner afterwards.
fn will_be_asked(name: &str, selection: &str) -> bool {
    match selection.is_empty() || selection.starts_with('^') {
        true => ASKED_BY_DEFAULT.contains(&name),
        false => selection.starts_with(name) && !["monitoring", "v"].contains(&name),
    }
}

fn watch_candidates(host: &Runtime, loaded: &[String]) -> Option<()> {
    let selection = vars::mca("pml")?.value;
    let candidates = initial_candidates(loaded, &names("ompi", "pml"));
    let mut asked = host.components("ompi", "pml");
    asked.retain(|(name, _)| will_be_asked(name, &selection));
    asked.truncate(PML_INITS.len());
    record(|watch| {
        if loaded.iter().any(|name| name == "ucx") {
            watch.seen.ucx = ucx::library();
        }
        watch.seen.candidates = candidates;
        watch.asked = asked.iter().map(|(name, _)| name.clone()).collect();
    });
    for (slot, (_, component)) in asked.iter().enumerate() {
        // SAFETY: it is a pml component, which stays loaded until selection has asked it.
        unsafe {
            PML_INITS[slot].wrap(
                &raw mut (*component.cast::<oca_pml_component>()).init,
                PML_WRAPPERS[slot],
            )
        };
    }
    if asked.is_empty() {
        notify(Event::Failed(host));
    }
    Some(())
}

unsafe extern "C" fn pml_init<const SLOT: usize>(
    priority: *mut c_int,
    progress: bool,
    threads: bool,
) -> *mut c_void {
    let Some(original) = PML_INITS[SLOT].unwrap() else {
        return std::ptr::null_mut();
    };
    // SAFETY: Open MPI meant to make this very call, and `priority` is a local of its caller.
    let (module, priority) = unsafe {
        (
            call_original_pml_init(original, priority, progress, threads),
            *priority,
        )
    };
    guarded(EntryPoint::PmlInit, || {
        // SAFETY: PML selection comes after the runtime starts, and before the modex.
        let phase = unsafe { BeforeModex::new(Runtime::new()?) };
        record_priority(&phase, SLOT, module, priority)
    });
    module
}

fn record_priority(
    host: &BeforeModex,
    slot: usize,
    module: *mut c_void,
    priority: c_int,
) -> Option<()> {
    let bid = (!module.is_null()).then_some(priority);
    let (last, has_winner) = record(|watch| {
        let name = &watch.asked[slot];
        tracing::debug!("pml {name} has priority {bid:?}");
        if name == "ucx"
            && let Some(found) = &mut watch.seen.ucx
        {
            // A loser's context is destroyed when selection ends.
            // SAFETY: pml/ucx's init has just returned `module`.
            found.context =
                unsafe { ucx::context(host, found.version, module, bid, &mut watch.seen.settings) };
            ucx_settings::of_open_mpi(&mut watch.seen.settings);
        }
        let candidates = &mut watch.seen.candidates;
        if bid >= Some(0) && candidates.iter().all(|pml| pml.bid() < bid) {
            watch.seen.winner = Some(name.clone());
        }
        let candidate = candidates.iter_mut().find(|pml| pml.name == *name)?;
        candidate.outcome = bid.map_or(Outcome::Declined, Outcome::Offered);
        Some((slot + 1 == watch.asked.len(), watch.seen.winner.is_some()))
    })??;
    if last && has_winner {
        notify(Event::Selected(host));
    } else if last {
        notify(Event::Failed(host));
    }
    Some(())
}

/// The coll components are asked just after the modex (ompi/runtime/ompi_mpi_init.c, 4.1.6;
/// ompi/instance/instance.c, 5.0.10), so the last of them marks that moment. Those
/// that are `const`, such as basic and self, cannot be wrapped, but neither do they ever decline.
pub fn watch_modex(host: &Host) {
    if let Some((_, component)) = host
        .components("ompi", "coll")
        .into_iter()
        .rfind(|(_, component)| loader::is_writable_static(*component))
    {
        // SAFETY: it is a coll component, which stays loaded until it has been asked.
        unsafe {
            COLL_INIT.wrap(
                &raw mut (*component.cast::<oca_coll_component>()).init_query,
                coll_init,
            )
        };
    }
}

unsafe extern "C" fn coll_init(progress: bool, threads: bool) -> c_int {
    // SAFETY: Open MPI meant to make this very call.
    let status = unsafe { call_original_coll_init(COLL_INIT.unwrap(), progress, threads) };
    guarded(EntryPoint::CollInit, || {
        // SAFETY: Open MPI asks the coll components after the modex.
        let phase = unsafe { AfterModex::new(Runtime::new()?) };
        notify(Event::ModexDone(&phase));
        Some(())
    });
    status
}

/// Start-up failed. Where that was because a named PML cannot be found, its framework never
/// opened, and the listener has yet to hear that selection has failed.
///
/// # Safety
/// Only Open MPI calls it, as the hook `mpi_init_error`.
pub unsafe extern "C" fn init_error(
    _: c_int,
    _: *mut *mut std::ffi::c_char,
    _: c_int,
    _: *mut c_int,
) {
    // SAFETY: it is used only once the pml framework is registered, which follows the runtime's start.
    let runtime = || unsafe { Runtime::new() };
    guarded(EntryPoint::InitError, || {
        if record(|watch| watch.has_ended && watch.seen.winner.is_some())? {
            notify(Event::Aborting(&runtime()?));
            return Some(());
        }
        let selection = vars::mca("pml")?;
        let loaded = names("ompi", "pml");
        let missing = |name: &&str| !loaded.iter().any(|found| found == name);
        let unopened = record(|watch| watch.seen.candidates.is_empty())?;
        if unopened && !selection.list().negated && selection.list().names.iter().any(missing) {
            record(|watch| watch.seen.candidates = initial_candidates(&loaded, &loaded));
            notify(Event::Failed(&runtime()?));
        }
        Some(())
    });
}

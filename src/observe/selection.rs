//! Watches PML selection, and records what is gone by the time it ends.
//!
//! Each wrapper calls the original with the same arguments and returns its result, whatever
//! happens to our own code. No send or receive function is touched.

use crate::driver;
use crate::ucx;
use crate::ucx_settings;
use facts::{Candidate, Facts, Outcome};
use ompi::abi::*;
use ompi::guard::{guarded, has_panicked};
use ompi::host::{self, Host};
use ompi::vars;
use ompi::wrap::Wrap;
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Whom selection asks when the `pml` parameter names nobody.
const ASKED_BY_DEFAULT: [&str; 4] = ["ob1", "ucx", "cm", "yalla"];
/// Listed in the contest even when they are not loaded.
const WELL_KNOWN: [&str; 3] = ["ob1", "ucx", "cm"];
/// Open MPI's generic failure, for the impossible case of a wrapper with no original.
const FAILURE: c_int = -1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// A PML has won. The modex is still open for puts.
    Selected,
    /// No PML is left, and Open MPI is about to abort.
    Failed,
    /// The modex has been exchanged. Told only after [`watch_exchange`].
    Exchanged,
    /// A PML had won, but `MPI_Init` is about to abort all the same.
    Aborting,
}

struct Watch {
    seen: Facts,
    /// Who sits behind each of `PML_INITS`.
    asked: Vec<String>,
    listener: fn(Event),
    has_ended: bool,
}

type OpenFn = unsafe extern "C" fn(c_int) -> c_int;
type PmlInitFn = unsafe extern "C" fn(*mut c_int, bool, bool) -> *mut c_void;

static WATCH: Mutex<Option<Watch>> = Mutex::new(None);
static BTL_OPEN: Wrap<OpenFn> = Wrap::new();
static PML_OPEN: Wrap<OpenFn> = Wrap::new();
static COLL_INIT: Wrap<unsafe extern "C" fn(bool, bool) -> c_int> = Wrap::new();
static PML_INITS: [Wrap<PmlInitFn>; 4] = [const { Wrap::new() }; 4];
/// An init function is not told its component, so each needs a wrapper of its own.
const PML_WRAPPERS: [PmlInitFn; 4] = [pml_init::<0>, pml_init::<1>, pml_init::<2>, pml_init::<3>];

fn lock() -> MutexGuard<'static, Option<Watch>> {
    WATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

fn record<T>(change: impl FnOnce(&mut Watch) -> T) -> Option<T> {
    lock().as_mut().map(change)
}

fn tell(event: Event) {
    tracing::debug!("selection: {event:?}");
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

/// Starts watching. Call it while the hook framework opens.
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

/// Calls the framework's own open function.
pub(super) fn open_original(wrap: &Wrap<OpenFn>, flags: c_int) -> c_int {
    // SAFETY: Open MPI meant to make this very call.
    wrap.unwrap()
        .map_or(FAILURE, |original| unsafe { original(flags) })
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
    let status = open_original(&BTL_OPEN, flags);
    guarded("btl_open", || {
        record(|watch| watch.seen.opened_btls = names("opal", "btl"))
    });
    status
}

unsafe extern "C" fn pml_open(flags: c_int) -> c_int {
    let loaded = guarded("pml_load", || names("ompi", "pml"));
    let status = open_original(&PML_OPEN, flags);
    if status == 0 {
        guarded("pml_open", || watch_candidates(Host::get()?, &loaded?));
    }
    status
}

/// The contest as it stands before anyone is asked.
pub(super) fn entrants(loaded: &[String], opened: &[String]) -> Vec<Candidate> {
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

/// Follows `pml_base_select.c`, which of a list asks only those that the list begins with.
/// pml/monitoring and pml/v are left alone: they take over from the real winner afterwards.
fn will_be_asked(name: &str, selection: &str) -> bool {
    match selection.is_empty() || selection.starts_with('^') {
        true => ASKED_BY_DEFAULT.contains(&name),
        false => selection.starts_with(name) && !["monitoring", "v"].contains(&name),
    }
}

fn watch_candidates(host: &Host, loaded: &[String]) -> Option<()> {
    let selection = vars::mca("pml")?.value;
    let candidates = entrants(loaded, &names("ompi", "pml"));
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
        tell(Event::Failed);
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
    let (module, priority) = unsafe { (original(priority, progress, threads), *priority) };
    guarded("pml_init", || {
        answered(Host::get()?, SLOT, module, priority)
    });
    module
}

fn answered(host: &Host, slot: usize, module: *mut c_void, priority: c_int) -> Option<()> {
    let offer = (!module.is_null()).then_some(priority);
    let (last, has_winner) = record(|watch| {
        let name = &watch.asked[slot];
        tracing::debug!("pml {name} offers {offer:?}");
        if name == "ucx"
            && let Some(found) = &mut watch.seen.ucx
        {
            // A loser's context is destroyed when selection ends.
            found.context =
                ucx::context(host, found.version, module, offer, &mut watch.seen.settings);
            ucx_settings::of_open_mpi(&mut watch.seen.settings);
        }
        let candidates = &mut watch.seen.candidates;
        if offer >= Some(0) && candidates.iter().all(|pml| pml.bid() < offer) {
            watch.seen.winner = Some(name.clone());
        }
        let candidate = candidates.iter_mut().find(|pml| pml.name == *name)?;
        candidate.outcome = offer.map_or(Outcome::Declined, Outcome::Offered);
        Some((slot + 1 == watch.asked.len(), watch.seen.winner.is_some()))
    })??;
    if last && has_winner {
        tell(Event::Selected);
    } else if last {
        tell(Event::Failed);
    }
    Some(())
}

/// The coll components are asked just after the modex, so the last of them marks that moment. Those
/// that are `const`, such as basic and self, cannot be wrapped, but neither do they ever decline.
pub fn watch_exchange(host: &Host) {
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
    let status = COLL_INIT
        .unwrap()
        .map_or(FAILURE, |original| unsafe { original(progress, threads) });
    guarded("coll_init", || tell(Event::Exchanged));
    status
}

/// Start-up failed. Where that was because a named PML cannot be found, its framework never
/// opened, and the listener has yet to hear that selection has failed.
pub unsafe extern "C" fn init_error(
    _: c_int,
    _: *mut *mut std::ffi::c_char,
    _: c_int,
    _: *mut c_int,
) {
    guarded("init_error", || {
        if record(|watch| watch.has_ended && watch.seen.winner.is_some())? {
            tell(Event::Aborting);
            return Some(());
        }
        let selection = vars::mca("pml")?;
        let loaded = names("ompi", "pml");
        let missing = |name: &&str| !loaded.iter().any(|found| found == name);
        let unopened = record(|watch| watch.seen.candidates.is_empty())?;
        if unopened && !selection.list().negated && selection.list().names.iter().any(missing) {
            record(|watch| watch.seen.candidates = entrants(&loaded, &loaded));
            tell(Event::Failed);
        }
        Some(())
    });
}

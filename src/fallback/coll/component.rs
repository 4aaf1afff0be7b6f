//! Our entry in the coll framework's list of components.

use super::entries;
use super::module::{ENTRIES, Module, function_of};
use crate::internals::{Communicator, append_to_list, construct, internals, needed};
use crate::kept::keep_reachable;
use ompi::abi::*;
use ompi::guard::guarded;
use once_cell::sync::OnceCell;
use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

/// The highest that counts. Among equals the last in the list is enabled last, and so ends up on
/// top (coll_base_comm_select.c, 4.1.6 and 5.0.10).
const PRIORITY: c_int = 100;

/// The steps of Open MPI's start-up and shutdown that reach us through the component.
pub struct Events {
    /// The PML is selected and not yet enabled, and no other thread is in Open MPI.
    pub before_first_message: unsafe fn(),
    /// The first communicator is being set up. `Ok` means that its table of collectives was null
    /// when the PML learnt of it.
    pub confirm_pml: fn() -> Result<(), String>,
    /// That communicator is not as we know it. No request of ours exists.
    pub withdraw: unsafe fn(&str),
    pub close: fn(),
}

static EVENTS: OnceCell<&Events> = OnceCell::new();
static IS_CONFIRMED: AtomicBool = AtomicBool::new(false);
static HAS_WITHDRAWN: AtomicBool = AtomicBool::new(false);

/// Appends the component, so that the `coll` parameter cannot leave it out.
///
/// # Safety
/// The coll framework is open and has not asked its components yet, and no other thread is in Open MPI.
pub unsafe fn add_component(events: &'static Events) -> Result<(), String> {
    let host = internals().host;
    let components = host.components("ompi", "coll");
    if components
        .iter()
        .any(|(name, _)| name == facts::FALLBACK_COLL_COMPONENT)
    {
        return Err("another copy of it is in this process".into());
    }
    let ((_, sibling), framework) = components
        .first()
        .zip(host.framework("ompi", "coll"))
        .ok_or("the coll framework has no component")?;
    let item_class = needed::<oca_class>(c"mca_base_component_list_item_t_class")?;
    EVENTS.get_or_init(|| events);
    // SAFETY: a component of zeros is valid, and the framework reads ours until it closes. An item
    // of its list carries a pointer to a component, and is freed with `free`.
    unsafe {
        // The framework takes only its own exact version, which any sibling has.
        let mut id = oca_component {
            name: [0; _],
            open: None,
            close: Some(close),
            query: null_mut(),
            register_params: None,
            flags: 0,
            ..sibling.read()
        };
        if !matches!(id.framework_version, [2, 0 | 4, 0])
            || (*item_class).size != host.item_size + 8
        {
            return Err("the coll framework has an unknown version".into());
        }
        let name = facts::FALLBACK_COLL_COMPONENT.bytes();
        id.name
            .iter_mut()
            .zip(name)
            .for_each(|(place, letter)| *place = letter as c_char);
        let base = oca_component_base {
            id,
            ..std::mem::zeroed()
        };
        let head = oca_coll_component {
            base,
            init_query: Some(init_query),
        };
        let item = libc::calloc(1, (*item_class).size);
        if item.is_null() {
            return Err("there is no memory".into());
        }
        construct(item, item_class);
        let component = Box::into_raw(Box::new(oca_whole_coll_component {
            head,
            query: Some(query),
        }));
        keep_reachable(component);
        item.byte_add(host.item_size)
            .cast::<*mut oca_whole_coll_component>()
            .write(component);
        append_to_list(framework.as_ptr().add(1).cast(), item);
    }
    Ok(())
}

extern "C" fn init_query(_: bool, _: bool) -> c_int {
    // SAFETY: the coll components are asked at that very point (ompi_mpi_init.c, 4.1.6, and
    // instance.c, 5.0.10).
    EVENTS
        .get()
        .inspect(|events| unsafe { (events.before_first_message)() });
    0
}

extern "C" fn close() -> c_int {
    EVENTS.get().inspect(|events| (events.close)());
    0
}

/// # Safety
/// Open MPI is setting up its first communicator.
unsafe fn withdraw(why: &str) {
    HAS_WITHDRAWN.store(true, Ordering::Relaxed);
    // SAFETY: no message of the program's can have come before.
    EVENTS
        .get()
        .inspect(|events| unsafe { (events.withdraw)(why) });
}

unsafe extern "C" fn query(communicator: *mut c_void, priority: *mut c_int) -> *mut c_void {
    let communicator = Communicator(communicator);
    // SAFETY: Open MPI passes the communicator that it is setting up, and a local.
    let module = guarded("fallback_query", || unsafe {
        if !IS_CONFIRMED.load(Ordering::Acquire)
            && !HAS_WITHDRAWN.load(Ordering::Relaxed)
            && let Err(why) = confirm_empty_table(communicator)
        {
            withdraw(&why);
        }
        priority.write(PRIORITY);
        (!HAS_WITHDRAWN.load(Ordering::Relaxed)).then(|| Module::create(communicator, Some(enable)))
    });
    module.flatten().unwrap_or(null_mut())
}

unsafe extern "C" fn enable(module: *mut c_void, communicator: *mut c_void) -> c_int {
    // SAFETY: Open MPI passes the module that `query` made, and its communicator.
    let is_enabled = guarded("fallback_enable", || unsafe {
        if !IS_CONFIRMED.load(Ordering::Acquire)
            && !table_agrees_with_modules(Communicator(communicator))
        {
            withdraw("the table of collectives has an unknown layout");
            return false;
        }
        IS_CONFIRMED.store(true, Ordering::Release);
        (*module.cast::<Module>()).cover(&entries::functions());
        true
    });
    if is_enabled == Some(true) {
        0
    } else {
        OCA_ERR_NOT_AVAILABLE
    }
}

/// The word that we take for the table was null a moment ago, and now leads to zeros.
///
/// # Safety
/// The communicator's components are being asked.
unsafe fn confirm_empty_table(communicator: Communicator) -> Result<(), String> {
    EVENTS
        .get()
        .map_or(Ok(()), |events| (events.confirm_pml)())?;
    Communicator::confirm_groups()?;
    // SAFETY: whatever was set since the PML saw the communicator is a pointer to the heap. The
    // comparison ends at the first word that is not zero.
    let is_empty = unsafe {
        let table = communicator.table();
        !table.is_null() && (0..ENTRIES).all(|index| (*table.add(index)).function.is_null())
    };
    is_empty
        .then_some(())
        .ok_or("a communicator has an unknown layout".into())
}

/// Whether each entry's function is the one that its module has in the place that we expect.
///
/// # Safety
/// The other modules have been enabled, and the table was confirmed to be one.
unsafe fn table_agrees_with_modules(communicator: Communicator) -> bool {
    // SAFETY: the table holds live modules, of a size that was confirmed.
    (0..ENTRIES).all(|index| unsafe {
        let entry = communicator.table().add(index).read();
        entry.module.is_null() || function_of(entry.module, index).read() == entry.function
    })
}

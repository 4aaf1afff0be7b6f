//! What the plugin and the command call, and the order in which the parts go in.

use crate::accelerator::{self, NullAccelerator};
use crate::coll::{self, Events};
use crate::internals::{self, confirm_convertor, confirm_request};
use crate::pack::Convertors;
use crate::{counters, memory, pml, policy, request, self_btl};
use fallback_link::{BUILD, Interface, Mode, Orders, Outcome, Start};
use ompi::guard::guarded;
use ompi::host;
use std::sync::{Mutex, PoisonError};

#[unsafe(export_name = "ompi_cuda_aware_fallback")]
static INTERFACE: Interface = Interface {
    build: BUILD,
    start,
    give_orders,
};

static EVENTS: Events = Events {
    before_first_message,
    confirm_pml,
    withdraw,
    close,
};

/// How the fallback was started, and whether it is to supply the accelerator table.
static STARTED: Mutex<Option<(Start, bool)>> = Mutex::new(None);

fn started() -> Option<(Start, bool)> {
    *STARTED.lock().unwrap_or_else(PoisonError::into_inner)
}

unsafe fn start(start: &Start) -> Outcome {
    // The hook belongs to this library's own copy of the standard library, not to the program's.
    std::panic::set_hook(Box::new(|panic| {
        ompi::stderr::say(&format!("the fallback has a bug: {panic}"))
    }));
    if memory::load_driver().is_err() {
        return Outcome::NoDriver;
    }
    // SAFETY: the interface allows this call only at the moment that `prepare` needs.
    let prepared = guarded("fallback_start", || unsafe { prepare(start) });
    prepared
        .unwrap_or(Err("it failed to start".into()))
        .unwrap_or_else(|why| {
            (start.on_refusal)(&why);
            Outcome::Refused
        })
}

/// Confirms all that can be confirmed yet, and only then changes anything.
///
/// # Safety
/// A PML has just been selected, and no other thread is in Open MPI.
unsafe fn prepare(start: &Start) -> Result<Outcome, String> {
    internals::confirm()?;
    // SAFETY: the flag is one byte.
    if unsafe { host::read::<u8>(c"ompi_ftmpi_enabled") }.is_some_and(|is_on| is_on != 0) {
        return Err("it does not support fault tolerance (--with-ft ulfm)".into());
    }
    confirm_request()?;
    confirm_convertor()?;
    let convertors = Convertors::find()?;
    // SAFETY: the caller vouches for the moment.
    unsafe {
        let added = convertors
            .redirect(true)
            .and_then(|()| coll::add_component(&EVENTS));
        added.inspect_err(|_| drop(convertors.redirect(false)))?;
    }
    let supplies_accelerator = start.mode == Mode::Stage && NullAccelerator::find().is_some();
    *STARTED.lock().unwrap_or_else(PoisonError::into_inner) = Some((*start, supplies_accelerator));
    memory::set_pinned_limit(start.most_pinned_bytes);
    counters::register();
    Ok(if supplies_accelerator {
        Outcome::InPlaceWithAccelerator
    } else {
        Outcome::InPlace
    })
}

/// For the recorder of `ompi-cuda-info run`, which is always of the same build.
#[unsafe(no_mangle)]
fn ompi_cuda_aware_fallback_watch(listener: records::CallListener) {
    policy::watch(listener);
}

fn give_orders(orders: &Orders) {
    if orders.accelerator_fails_on_pools && orders.mode == Mode::Stage {
        accelerator::shield_from_pools();
    }
    policy::set_orders(Some(*orders));
}

unsafe fn before_first_message() {
    // SAFETY: the event comes at the moment that each needs, once for each start.
    unsafe {
        pml::wrap();
        match started() {
            Some((_, true)) => NullAccelerator::find().map(|accelerator| accelerator.replace()),
            Some((start, false)) if start.mode == Mode::Stage => self_btl::wrap(),
            _ => None,
        };
    }
}

fn confirm_pml() -> Result<(), String> {
    let is_confirmed = pml::has_seen_new_communicator();
    is_confirmed
        .then_some(())
        .ok_or("this Open MPI calls its PML directly, or has unknown communicators".into())
}

unsafe fn withdraw(why: &str) {
    policy::set_orders(None);
    // SAFETY: the event comes before any request of ours.
    unsafe {
        pml::unwrap();
        NullAccelerator::put_back();
        Convertors::find()
            .and_then(|convertors| convertors.redirect(false))
            .ok();
    }
    started().inspect(|(start, _)| (start.on_refusal)(why));
}

fn close() {
    policy::set_orders(None);
    request::forget_progress();
}

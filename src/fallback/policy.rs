//! Decides what happens to a call that has device memory.

use crate::callers;
use crate::kept::keep_reachable;
use crate::memory::{Allocation, is_host_memory};
use fallback_link::{Mode, Orders, Stop};
use once_cell::sync::OnceCell;
use records::{CallListener, DeviceCall};
use std::collections::BTreeSet;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, PoisonError};
use verdict::calls::{Arguments, Call, Operation, Place};
use verdict::{Answer, MemoryKind};

/// Null until MPI has started. Earlier orders are never freed, as a thread may still read them.
static ORDERS: AtomicPtr<Orders> = AtomicPtr::new(null_mut());

static LISTENER: OnceCell<CallListener> = OnceCell::new();

pub fn watch(listener: CallListener) {
    LISTENER.get_or_init(|| listener);
}

pub fn set_orders(orders: Option<Orders>) {
    let orders = orders.map_or(null_mut(), |orders| Box::into_raw(Box::new(orders)));
    keep_reachable(ORDERS.swap(orders, Ordering::AcqRel));
}

fn orders() -> Option<&'static Orders> {
    // SAFETY: orders are never freed.
    unsafe { ORDERS.load(Ordering::Acquire).as_ref() }
}

pub fn stages() -> bool {
    orders().is_some_and(|orders| orders.mode == Mode::Stage)
}

/// Whether to give Open MPI a host address in place of this one, at which the call has no data.
/// Open MPI looks at it all the same: coll/cuda copies from it (`coll_cuda_reduce.c`, 4.0.5), and
/// an accelerator/cuda that knows no pools drops the thread's context (`accelerator_cuda.c`, 5.0.7).
pub fn hides_unused(address: isize) -> bool {
    address != 0 && stages() && !is_host_memory(address)
}

pub fn packs_any_padding() -> bool {
    orders().is_some_and(|orders| orders.packs_any_padding)
}

/// Who has made a call.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Program,
    /// A collective of Open MPI's, which has been judged as a whole.
    Collective,
}

pub fn place(memory: Option<&Allocation>) -> Place {
    memory.map_or(Place::Host, |_| Place::Device)
}

/// Whether to stage the call. Under `abort`, it does not return from one that would fail.
/// `memory` holds the device memory of each buffer.
pub fn must_stage(
    call: Call,
    arguments: &Arguments,
    memory: [Option<&Allocation>; 2],
    caller: Caller,
) -> bool {
    let Some(orders) = orders() else {
        return false;
    };
    let mut kinds = memory
        .into_iter()
        .flatten()
        .map(|allocation| allocation.kind);
    let judge = |kind| orders.native.judge_on(kind, call, arguments);
    let has_managed = kinds.clone().any(|kind| kind == MemoryKind::Managed);
    let answer = |kind| match judge(kind).answer {
        Answer::No if has_managed => Answer::Unknown,
        answer => answer,
    };
    if caller == Caller::Program && LISTENER.get().is_some() {
        kinds.clone().for_each(|kind| {
            let judgement = judge(kind);
            record(DeviceCall {
                call,
                memory: kind,
                native: answer(kind),
                class: judgement.class,
                exception: judgement.exception.map(|exception| exception.code),
            })
        });
    }
    if orders.mode == Mode::Stage {
        return kinds.any(|kind| answer(kind) != Answer::Yes);
    }
    if caller == Caller::Program
        && let Some(kind) = kinds.find(|kind| answer(*kind) == Answer::No)
    {
        let function = callers::mpi_function().unwrap_or_else(|| call.name().into());
        (orders.stop)(&Stop {
            function: &function,
            call,
            arguments,
            kind,
        });
    }
    false
}

fn record(mut seen: DeviceCall) {
    static SEEN: Mutex<BTreeSet<DeviceCall>> = Mutex::new(BTreeSet::new());
    let Some(listener) = LISTENER.get() else {
        return;
    };
    // MPI_Sendrecv and its like reach the PML as a send and a receive.
    let is_ambiguous = matches!(seen.call.operation, Operation::Send | Operation::Recv);
    let named = is_ambiguous.then(|| callers::mpi_function()?.parse().ok());
    seen.call = named.flatten().unwrap_or(seen.call);
    let is_new = SEEN
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(seen);
    if is_new {
        listener(seen);
    }
}

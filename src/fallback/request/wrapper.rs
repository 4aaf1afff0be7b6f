//! A request that completes once Open MPI's has, and the data has been delivered.
//!
//! It is an ordinary `ompi_request_t`, so every Wait and Test takes it. We poll the inner request
//! from `opal_progress`, since its completion callback can be set only in a race with other threads.

use super::errors::Errors;
use super::handle::Handle;
use super::pending::Pending;
use super::transfer::{Transfer, Work};
use crate::failure::{Failure, Result, checked, to_mpi_code};
use crate::internals::{Communicator, Request, internals, retain};
use ompi::abi::*;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const EMPTY_STATUS: oca_status = oca_status {
    source: OCA_MPI_ANY_SOURCE,
    tag: OCA_MPI_ANY_TAG,
    error: 0,
    cancelled: 0,
    bytes: 0,
};

/// The program's handle holds one reference, and [`ACTIVE`] another.
struct Wrapper {
    handle: Handle,
    /// It is freed with the wrapper and no sooner, so that a cancel cannot come too late. Starting
    /// it may replace it (pml_ob1_start.c, 4.1.6 and 5.0.10).
    inner: AtomicPtr<c_void>,
    is_persistent: bool,
    state: Mutex<State>,
}

struct State {
    /// `None` once a request that is not persistent has ended.
    transfer: Option<Transfer>,
    /// The code that the operation ended with, once its data is delivered.
    outcome: Option<c_int>,
    errors: Errors,
}

/// No lock is held while Open MPI is called, since completion callbacks call the PML.
static ACTIVE: Mutex<Pending<Arc<Wrapper>>> = Mutex::new(Pending::new());
static ACTIVE_COUNT: AtomicUsize = AtomicUsize::new(0);
static IS_POLLED: AtomicBool = AtomicBool::new(false);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a staged operation that has a request, or makes a persistent one.
///
/// # Safety
/// `call` makes Open MPI's request for the transfer's stand-ins, and `request` is writable.
pub unsafe fn post(
    transfer: Transfer,
    is_persistent: bool,
    communicator: Option<Communicator>,
    request: *mut *mut c_void,
    call: impl FnOnce(*mut *mut c_void) -> c_int,
) -> Result {
    if !IS_POLLED.swap(true, Ordering::AcqRel) {
        // SAFETY: the callback is in a library that is never unloaded.
        checked(unsafe { (internals().register_progress)(Some(progress)) })
            .inspect_err(|_| IS_POLLED.store(false, Ordering::Release))?;
    }
    let mut inner = Request(null_mut());
    // SAFETY: the caller is starting the operation, and the inner request is ours once it exists.
    unsafe {
        if !is_persistent {
            transfer.begin()?;
        }
        checked(call(&raw mut inner.0))?;
        let status = &raw const (*inner.fields()).status;
        if !is_persistent && inner.is_complete() && (*status).error == 0 {
            transfer.end(0, status).inspect_err(|_| inner.free())?;
            request.write(inner.0);
            return Ok(());
        }
        let wrapper = Wrapper::new(transfer, inner, is_persistent, communicator);
        request.write(wrapper.handle.request().0);
        if !is_persistent {
            wrapper.mark_active();
            wrapper.watch();
        }
    }
    Ok(())
}

/// Open MPI drops its progress callbacks when it finalizes, and frees the requests that never
/// ended, which a later Session must not poll.
pub fn forget_progress() {
    lock(&ACTIVE).forget_all();
    ACTIVE_COUNT.store(0, Ordering::Release);
    IS_POLLED.store(false, Ordering::Release);
}

impl Wrapper {
    /// # Safety
    /// `inner` is live, and becomes the wrapper's.
    unsafe fn new(
        transfer: Transfer,
        inner: Request,
        is_persistent: bool,
        communicator: Option<Communicator>,
    ) -> Arc<Self> {
        let kind = if transfer.work == Work::Collective {
            OCA_REQUEST_COLL
        } else {
            OCA_REQUEST_PML
        };
        let wrapper = Arc::new(Self {
            handle: Handle::new(),
            inner: AtomicPtr::new(inner.0),
            is_persistent,
            state: Mutex::new(State {
                transfer: Some(transfer),
                outcome: None,
                errors: Errors::new(is_persistent),
            }),
        });
        let request = wrapper.handle.request();
        // SAFETY: nobody else knows of the handle yet.
        unsafe {
            request.fields().write(oca_request {
                kind,
                status: EMPTY_STATUS,
                complete: OCA_REQUEST_COMPLETED as usize,
                state: OCA_REQUEST_INACTIVE,
                persistent: is_persistent,
                fortran_handle: OCA_MPI_UNDEFINED,
                start: Some(start),
                free: Some(free),
                cancel: Some(cancel),
                on_complete: None,
                on_complete_data: null_mut(),
                communicator: communicator.map_or((*inner.fields()).communicator, |known| known.0),
            });
            Handle::owner_of(request).write(Arc::into_raw(wrapper.clone()).cast());
        }
        wrapper
    }

    /// # Safety
    /// `request` is ours, and has not been freed.
    unsafe fn of(request: *mut c_void) -> Arc<Self> {
        // SAFETY: the handle holds a reference until it is freed.
        unsafe {
            let wrapper = Handle::owner_of(Request(request)).read().cast::<Self>();
            Arc::increment_strong_count(wrapper);
            Arc::from_raw(wrapper)
        }
    }

    fn inner(&self) -> Request {
        Request(self.inner.load(Ordering::Acquire))
    }

    fn inner_is_complete(&self) -> bool {
        // SAFETY: the inner request lives as long as we do.
        unsafe { self.inner().is_complete() }
    }

    /// # Safety
    /// No thread waits for the request.
    unsafe fn mark_active(&self) {
        let fields = self.handle.request().fields();
        // SAFETY: the caller has the request to itself.
        unsafe {
            (*fields).status = EMPTY_STATUS;
            (*fields).complete = OCA_REQUEST_PENDING as usize;
            (*fields).state = OCA_REQUEST_ACTIVE;
        }
    }

    /// # Safety
    /// The request is active, and so is the inner one, unless it has completed.
    unsafe fn watch(self: Arc<Self>) {
        if self.inner_is_complete() {
            // SAFETY: it is on no list, so this is the only call.
            return unsafe { self.finish() };
        }
        let mut active = lock(&ACTIVE);
        active.push(self);
        ACTIVE_COUNT.store(active.len(), Ordering::Release);
    }

    /// Delivers the data unless that has been done, and gives the operation's code.
    ///
    /// # Safety
    /// The inner request has its final status.
    unsafe fn deliver(&self) -> c_int {
        let mut state = lock(&self.state);
        let outcome = state.outcome.unwrap_or_else(|| {
            // SAFETY: the caller vouches for the moment, and our own request is still pending.
            to_mpi_code(|| unsafe {
                let status = &raw const (*self.inner().fields()).status;
                let ended = state
                    .transfer
                    .as_ref()
                    .map_or(Ok(()), |transfer| transfer.end((*status).error, status));
                state.errors.note(ended)
            })
        });
        state.errors.stop_if_lost();
        state.outcome = Some(outcome);
        if !self.is_persistent {
            state.transfer = None;
        }
        outcome
    }

    /// # Safety
    /// The inner request has completed, and this is the only call since it started.
    unsafe fn finish(&self) {
        // SAFETY: nobody else touches a completed inner request.
        unsafe {
            let (error, inner) = (self.deliver(), self.inner().fields());
            if self.is_persistent {
                (*inner).state = OCA_REQUEST_INACTIVE;
            }
            self.complete(oca_status {
                error,
                ..(*inner).status
            });
        }
    }

    /// # Safety
    /// The request is pending.
    unsafe fn complete(&self, status: oca_status) {
        let request = self.handle.request();
        // SAFETY: the caller vouches for the moment.
        unsafe { lock(&self.state).errors.before_completing(request) };
        // SAFETY: `ompi_grequest_complete` wakes the waiters of any request, and then gives up a
        // reference (ompi/request/grequest.c, 4.1.6 and 5.0.10).
        unsafe {
            (*request.fields()).status = status;
            retain(request.0);
            (internals().complete_request)(request.0);
        }
    }

    /// # Safety
    /// The program is starting this persistent request.
    unsafe fn restart(self: Arc<Self>) -> c_int {
        // SAFETY: the caller has both requests to itself while they are inactive.
        unsafe {
            let request = self.handle.request();
            if !(*request.fields()).persistent || !request.is_complete() {
                return OCA_MPI_ERR_REQUEST as c_int;
            }
            self.mark_active();
            let error = to_mpi_code(|| {
                let mut state = lock(&self.state);
                let begun = state
                    .transfer
                    .as_ref()
                    .map_or(Ok(()), |transfer| transfer.begin());
                state.errors.note(begun)?;
                let mut inner = self.inner();
                let renew = state
                    .transfer
                    .as_ref()
                    .and_then(|transfer| transfer.renew.as_ref());
                if let Some(renew) = renew.filter(|_| state.outcome.is_some()) {
                    checked(renew(&raw mut inner.0))?;
                    Request(self.inner.swap(inner.0, Ordering::AcqRel)).free();
                }
                state.outcome = None;
                drop(state);
                // A collective with nothing to do has a request that cannot be started.
                if (*inner.fields()).kind == OCA_REQUEST_NOOP {
                    (*inner.fields()).status = EMPTY_STATUS;
                    return Ok(());
                }
                let start = (*inner.fields())
                    .start
                    .ok_or(Failure::Mpi(OCA_MPI_ERR_REQUEST as c_int))?;
                let code = start(1, &raw mut inner.0);
                self.inner.store(inner.0, Ordering::Release);
                checked(code)
            });
            match error {
                0 => self.watch(),
                // MPI_Startall drops what we return (startall.c, 5.0.10), so the wait fails too.
                _ => self.complete(oca_status {
                    error,
                    ..EMPTY_STATUS
                }),
            }
            error
        }
    }
}

impl Drop for Wrapper {
    fn drop(&mut self) {
        let inner = self.inner();
        // SAFETY: the inner request is ours, and is complete or inactive.
        unsafe {
            if (*inner.fields()).on_complete_data == (&raw mut *self).cast() {
                (*inner.fields()).on_complete = None;
                (*inner.fields()).on_complete_data = null_mut();
            }
            inner.free();
        }
    }
}

/// Completes the requests whose inner ones have, and returns how many.
extern "C" fn progress() -> c_int {
    if ACTIVE_COUNT.load(Ordering::Acquire) == 0 {
        return 0;
    }
    let mut count = 0;
    to_mpi_code(|| {
        let mut active = lock(&ACTIVE);
        let ended = active.take_some(|wrapper| wrapper.inner_is_complete());
        ACTIVE_COUNT.store(active.len(), Ordering::Release);
        drop(active);
        count = ended.len() as c_int;
        // SAFETY: each has left the list, under its lock.
        ended
            .into_iter()
            .for_each(|wrapper| unsafe { wrapper.finish() });
        Ok(())
    });
    count
}

/// # Safety
/// The request is live.
pub unsafe fn is_wrapper(request: Request) -> bool {
    // SAFETY: the caller vouches for the request.
    unsafe { (*request.fields()).start }
        .is_some_and(|function| function as usize == start as *const () as usize)
}

/// # Safety
/// `requests` holds that many requests of ours.
pub unsafe extern "C" fn start(count: usize, requests: *mut *mut c_void) -> c_int {
    // SAFETY: the caller vouches for the requests.
    let codes =
        (0..count).map(|index| unsafe { Wrapper::of(requests.add(index).read()).restart() });
    codes.fold(0, |first, code| if first == 0 { code } else { first })
}

unsafe extern "C" fn cancel(request: *mut c_void, flag: c_int) -> c_int {
    // SAFETY: Open MPI passes a live request of ours, which keeps the inner one alive.
    unsafe {
        let inner = Wrapper::of(request).inner();
        match (*inner.fields()).cancel {
            Some(cancel) if !inner.is_complete() => cancel(inner.0, flag),
            _ => 0,
        }
    }
}

unsafe extern "C" fn free(place: *mut *mut c_void) -> c_int {
    let ompi = internals();
    // SAFETY: Open MPI passes a live request of ours, whose reference we take over. The rest is
    // what `OMPI_REQUEST_FINI` does (ompi/request/request.h, 4.1.6 and 5.0.10).
    unsafe {
        let request = Request(place.replace(ompi.null_request));
        let wrapper = Arc::from_raw(Handle::owner_of(request).read().cast::<Wrapper>());
        (*request.fields()).state = OCA_REQUEST_INVALID;
        let fortran_handle =
            (&raw mut (*request.fields()).fortran_handle).replace(OCA_MPI_UNDEFINED);
        if fortran_handle != OCA_MPI_UNDEFINED {
            (ompi.set_array_item)(ompi.fortran_requests, fortran_handle, null_mut());
        }
        lock(&wrapper.state).errors.before_freeing(request);
        if !request.is_complete() {
            deliver_without_delay(&wrapper);
        }
    }
    0
}

/// A program that frees an active receive learns of its data from a later message, which may
/// come before we poll again. So the inner request's callback delivers it. If we lose the race to
/// set that, the inner request has just completed, and we deliver at once.
///
/// # Safety
/// The wrapper is in [`ACTIVE`], or is being finished.
unsafe fn deliver_without_delay(wrapper: &Arc<Wrapper>) {
    unsafe extern "C" fn deliver(inner: *mut c_void) -> c_int {
        // SAFETY: the wrapper stays in `ACTIVE` until after this call, when the inner request
        // counts as complete. The PML has set its status (ompi/request/request.h, 5.0.10).
        unsafe {
            (*(*Request(inner).fields())
                .on_complete_data
                .cast::<Wrapper>())
            .deliver()
        };
        0
    }

    let is_receive = lock(&wrapper.state)
        .transfer
        .as_ref()
        .is_some_and(|transfer| transfer.work == Work::Receive);
    let inner = wrapper.inner().fields();
    // SAFETY: the data is in place before the callback that reads it.
    unsafe {
        if is_receive && !wrapper.inner_is_complete() && (*inner).on_complete.is_none() {
            (*inner).on_complete_data = Arc::as_ptr(wrapper).cast_mut().cast();
            AtomicUsize::from_ptr((&raw mut (*inner).on_complete).cast())
                .store(deliver as *const () as usize, Ordering::SeqCst);
        }
        if wrapper.inner_is_complete() {
            wrapper.deliver();
        }
    }
    progress();
}

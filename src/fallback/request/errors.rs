//! Keeps a failed copy from passing for success, where Open MPI drops a request's error.

use crate::callers;
use crate::failure::{Result, stop_job};
use crate::internals::{Request, internals};
use ompi::abi::*;
use once_cell::sync::OnceCell;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The addresses of the requests that have completed with a failure of ours, and are not yet freed.
static FAILED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static HAS_ANY_FAILED: AtomicBool = AtomicBool::new(false);
static ORIGINAL: OnceCell<(oca_test_all_fn, oca_wait_all_fn)> = OnceCell::new();

fn failed() -> MutexGuard<'static, Vec<usize>> {
    FAILED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether staging has failed in one request, and whether anybody can learn of it.
pub struct Errors {
    has_failed: bool,
    /// What the request is, if no call can return its error.
    unwatched: Option<&'static str>,
}

impl Errors {
    /// For a request that is being made.
    pub fn new(is_persistent: bool) -> Self {
        watch_waits_for_all();
        // part/persist makes these while it polls, and ignores their errors (part_persist.h, 5.0.10).
        let is_partition = is_persistent && callers::is_within_progress();
        Self {
            has_failed: false,
            unwatched: is_partition.then_some("a partitioned transfer"),
        }
    }

    /// Takes the result of the copies before or after the operation.
    pub fn note(&mut self, result: Result) -> Result {
        self.has_failed = result.is_err_and(|failure| failure.is_ours());
        result
    }

    /// MPI has an error that cannot be returned treated as fatal.
    pub fn stop_if_lost(&self) {
        if let Some(what) = self.unwatched.filter(|_| self.has_failed) {
            stop_job(what);
        }
    }

    /// # Safety
    /// The request is pending, and is about to complete.
    pub unsafe fn before_completing(&self, request: Request) {
        self.stop_if_lost();
        if self.has_failed {
            // 4.x's Waitall, Testall and Testany drop the error of a persistent request
            // (req_wait.c and req_test.c, 4.1.6). The call that returns it now frees the request.
            // SAFETY: nobody reads the field while the request is pending.
            unsafe { (*request.fields()).persistent = false };
            failed().push(request.0.addr());
            HAS_ANY_FAILED.store(true, Ordering::Release);
        }
    }

    /// # Safety
    /// The request is live, and is being freed.
    pub unsafe fn before_freeing(&mut self, request: Request) {
        // SAFETY: a complete request has its status, in which a collective leaves the tag unset.
        let tag = unsafe {
            request
                .is_complete()
                .then(|| match (*request.fields()).kind {
                    OCA_REQUEST_COLL => -1,
                    _ => (*request.fields()).status.tag,
                })
        };
        if self.has_failed {
            failed().retain(|address| *address != request.0.addr());
        }
        self.unwatched = match tag {
            None => Some("a freed request"),
            // A collective passes on the errors of its messages, and MPI_Start returns its own.
            Some(tag) if !self.has_failed || tag < 0 => None,
            // It frees its two requests while it polls (isendrecv.c and comm_request.c, 5.0.10).
            Some(_) if callers::is_within_progress() => Some("MPI_Isendrecv"),
            // A Wait or Test that returns an error frees the request itself.
            Some(_) => callers::mpi_function()
                .filter(|function| function == "MPI_Request_free")
                .map(|_| "a freed request"),
        };
        self.stop_if_lost();
    }
}

/// 5.0's Waitall drops every error if the statuses are ignored, and its Testall if they are not
/// (req_wait.c and req_test.c, 5.0.10). A job that stages no request keeps Open MPI's own.
fn watch_waits_for_all() {
    let functions = internals().request_functions;
    let mut is_first = false;
    ORIGINAL.get_or_init(|| {
        is_first = true;
        // SAFETY: the size of the table was confirmed.
        unsafe { ((*functions).test_all, (*functions).wait_all) }
    });
    if is_first {
        // SAFETY: each is one aligned word, and a thread that still reads the old function holds
        // no request of ours.
        unsafe {
            (&raw mut (*functions).test_all).write_volatile(Some(test_all));
            (&raw mut (*functions).wait_all).write_volatile(Some(wait_all));
        }
    }
}

/// Given an error, `MPI_Waitall` and `MPI_Testall` look for the failed request, and call its handler.
///
/// # Safety
/// `requests` holds that many.
unsafe fn with_failures(code: c_int, count: usize, requests: *mut *mut c_void) -> c_int {
    if code != 0 || !HAS_ANY_FAILED.load(Ordering::Acquire) {
        return code;
    }
    let failed = failed();
    // SAFETY: the caller vouches for the array.
    match (0..count).any(|index| failed.contains(&unsafe { *requests.add(index) }.addr())) {
        true => OCA_MPI_ERR_IN_STATUS as c_int,
        false => 0,
    }
}

unsafe extern "C" fn test_all(
    count: usize,
    requests: *mut *mut c_void,
    have_completed: *mut c_int,
    statuses: *mut c_void,
) -> c_int {
    let Some((Some(original), _)) = ORIGINAL.get() else {
        return OCA_MPI_ERR_INTERN as c_int;
    };
    // SAFETY: Open MPI meant to make this very call, which sets the flag unless it fails.
    unsafe {
        match original(count, requests, have_completed, statuses) {
            0 if *have_completed != 0 => with_failures(0, count, requests),
            code => code,
        }
    }
}

unsafe extern "C" fn wait_all(
    count: usize,
    requests: *mut *mut c_void,
    statuses: *mut c_void,
) -> c_int {
    let Some((_, Some(original))) = ORIGINAL.get() else {
        return OCA_MPI_ERR_INTERN as c_int;
    };
    // SAFETY: Open MPI meant to make this very call.
    unsafe { with_failures(original(count, requests, statuses), count, requests) }
}

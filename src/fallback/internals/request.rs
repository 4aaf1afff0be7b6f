//! A request of Open MPI's.

use super::confirm::internals;
use super::object::construct;
use ompi::abi::*;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Request(pub *mut c_void);

impl Request {
    /// Room for a request of any class that MPI's functions may take ours for.
    pub const ROOM: usize = 512;

    pub fn fields(self) -> *mut oca_request {
        self.0.wrapping_byte_add(internals().request_tail).cast()
    }

    /// # Safety
    /// The request is live.
    pub unsafe fn is_complete(self) -> bool {
        // SAFETY: Open MPI changes this word atomically wherever there are threads.
        let word = unsafe { AtomicUsize::from_ptr(&raw mut (*self.fields()).complete) };
        word.load(Ordering::Acquire) == OCA_REQUEST_COMPLETED as usize
    }

    /// # Safety
    /// The request is live, and is not used again.
    pub unsafe fn free(mut self) {
        // SAFETY: this is what `ompi_request_free` does.
        unsafe { (*self.fields()).free.map(|free| free(&raw mut self.0)) };
    }
}

/// Checks that Open MPI's constructor writes the values that we expect where we expect them
/// (ompi/request/request.c, 4.1.6 and 5.0.10).
pub fn confirm_request() -> Result<(), String> {
    let mut sample = [u64::MAX; Request::ROOM / 8];
    let request = Request(sample.as_mut_ptr().cast());
    let class = internals().request_class;
    // SAFETY: the sample is large enough for the class, whose constructors acquire nothing. Its
    // bytes are read as integers.
    let is_known = unsafe {
        (*class).size <= Request::ROOM && {
            construct(request.0, class);
            let fields = request.fields();
            // 4.0 makes it pending, and later releases complete.
            (*fields).complete <= OCA_REQUEST_COMPLETED as usize
                && (*fields).state == OCA_REQUEST_INVALID
                && (*fields).fortran_handle == OCA_MPI_UNDEFINED
                && (*fields).on_complete_data.is_null()
                && (*fields).communicator.is_null()
        }
    };
    is_known
        .then_some(())
        .ok_or("a request has an unknown layout".into())
}

//! The memory of a request of ours, as Open MPI sees it.

use crate::internals::{Request, construct, internals};
use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

#[repr(C, align(16))]
struct Memory {
    request: [u8; Request::ROOM],
    owner: *const c_void,
}

/// Addresses of unused [`Memory`]. It is never freed, just as Open MPI's free lists are not:
/// the collectives still read a request after freeing it (coll_base_util.c, 4.1.6 and 5.0.10).
static UNUSED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

pub struct Handle(usize);

impl Handle {
    /// A request as Open MPI's constructor leaves it.
    pub fn new() -> Self {
        let unused = UNUSED.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let fresh = || {
            Box::into_raw(Box::new(Memory {
                request: [0; _],
                owner: std::ptr::null(),
            })) as usize
        };
        let handle = Self(unused.unwrap_or_else(fresh));
        // SAFETY: the class was confirmed to fit, and its constructors acquire nothing.
        unsafe { construct(handle.request().0, internals().request_class) };
        handle
    }

    pub fn request(&self) -> Request {
        Request(self.0 as *mut c_void)
    }

    /// Where a request of ours points to whatever owns it.
    pub fn owner_of(request: Request) -> *mut *const c_void {
        request
            .0
            .wrapping_byte_add(std::mem::offset_of!(Memory, owner))
            .cast()
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        UNUSED
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(self.0);
    }
}

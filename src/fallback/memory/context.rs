//! The context in which an allocation can be copied.
//!
//! The calling thread may have none, or another GPU's. We keep no context, stream or event between
//! calls, so a program may destroy or reset its contexts at any time.

use super::pointer::{Allocation, driver};
use crate::failure::Result;
use cuda::sys::{CUcontext, CUdevice, CUstream};
use std::marker::PhantomData;
use std::ptr::null_mut;

/// `CU_STREAM_LEGACY`. As with `cudaMemcpy`, a copy on it follows the work that the program has
/// queued on the default stream, such as the end of an earlier `cudaMemcpy` to the device.
pub const STREAM: CUstream = 1 as CUstream;

/// While this lives, the allocation's context is current on this thread.
pub struct Context {
    owner: (usize, CUdevice),
    is_pushed: bool,
    holds_primary: bool,
    on_this_thread: PhantomData<*const ()>,
}

impl Context {
    pub fn enter(allocation: &Allocation) -> Result<Self> {
        let mut entered = Self {
            owner: (allocation.context, allocation.device),
            is_pushed: false,
            holds_primary: false,
            on_this_thread: PhantomData,
        };
        let (mut current, mut wanted) = (null_mut(), allocation.context as CUcontext);
        let (cuda, mut device) = (driver(), -1);
        // SAFETY: each call fills a local, and the context lives as long as its allocation.
        unsafe {
            cuda.cuCtxGetCurrent(&mut current)?;
            if wanted.is_null() {
                // Pool and VMM memory can be reached from any context of their GPU.
                if cuda.cuCtxGetDevice(&mut device).is_ok() && device == allocation.device {
                    return Ok(entered);
                }
                cuda.cuDevicePrimaryCtxRetain(&mut wanted, allocation.device)?;
                entered.holds_primary = true;
            }
            if wanted != current {
                cuda.cuCtxPushCurrent_v2(wanted)?;
                entered.is_pushed = true;
            }
        }
        Ok(entered)
    }

    pub fn serves(&self, allocation: &Allocation) -> bool {
        self.owner == (allocation.context, allocation.device)
    }

    /// Waits until the copies on [`STREAM`] have landed.
    pub fn wait(&self) -> Result {
        // SAFETY: the stream exists in every context.
        Ok(unsafe { driver().cuStreamSynchronize(STREAM) }?)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this undoes what `enter` did, on the same thread.
        unsafe {
            if self.is_pushed {
                driver().cuCtxPopCurrent_v2(&mut null_mut()).ok();
            }
            if self.holds_primary {
                driver().cuDevicePrimaryCtxRelease_v2(self.owner.1).ok();
            }
        }
    }
}

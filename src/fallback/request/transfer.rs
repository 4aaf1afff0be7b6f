//! The copies around one staged call.

use crate::counters;
use crate::failure::{Result, checked};
use crate::staging::StandIn;
use ompi::abi::*;
use std::ffi::{c_int, c_void};

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Send,
    Receive,
    Collective,
}

pub type Renew = Box<dyn Fn(*mut *mut c_void) -> c_int + Send>;

pub struct Transfer {
    pub work: Work,
    pub stand_ins: [Option<StandIn>; 2],
    /// Makes a new persistent request, for one that cannot be started twice.
    pub renew: Option<Renew>,
}

impl Transfer {
    /// # Safety
    /// The operation is about to start.
    pub unsafe fn begin(&self) -> Result {
        counters::add_call();
        // SAFETY: MPI may read the user's buffers from the start of an operation.
        self.stand_ins
            .iter()
            .flatten()
            .try_for_each(|stand_in| unsafe { stand_in.fill() })
    }

    /// Delivers the data, and gives the result of the whole operation. `status` is read only for
    /// a receive.
    ///
    /// # Safety
    /// Open MPI has ended the operation with `code`, and the program has not been told yet.
    pub unsafe fn end(&self, code: c_int, status: *const oca_status) -> Result {
        let is_receive = self.work == Work::Receive;
        // A message that is too long still fills the buffer.
        if code == 0 || (is_receive && code == OCA_MPI_ERR_TRUNCATE as c_int) {
            // SAFETY: the caller vouches for the status and the moment.
            unsafe {
                let received = is_receive.then(|| match (*status).cancelled {
                    0 => (*status).bytes,
                    _ => 0,
                });
                self.stand_ins
                    .iter()
                    .flatten()
                    .try_for_each(|stand_in| stand_in.deliver(received))?;
            }
        }
        checked(code)
    }
}

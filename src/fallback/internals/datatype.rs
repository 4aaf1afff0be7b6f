//! The size and bounds of a datatype.

use super::confirm::internals;
use ompi::abi::*;
use std::ffi::c_void;

#[derive(Clone, Copy, PartialEq)]
pub struct Datatype {
    handle: *mut c_void,
    body: *const oca_datatype,
}

impl Datatype {
    /// # Safety
    /// The datatype is committed, and outlives each use of the result.
    #[inline(always)]
    pub unsafe fn new(datatype: *mut c_void) -> Self {
        Self {
            handle: datatype,
            body: datatype
                .wrapping_byte_add(internals().host.object_size)
                .cast(),
        }
    }

    pub fn byte() -> Self {
        // SAFETY: it is a predefined datatype.
        unsafe { Self::new(internals().byte) }
    }

    #[inline(always)]
    pub fn handle(self) -> *mut c_void {
        self.handle
    }

    #[inline(always)]
    fn body(&self) -> &oca_datatype {
        // SAFETY: `new` was promised a live datatype, and a committed one does not change.
        unsafe { &*self.body }
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.body().size
    }

    #[inline(always)]
    pub fn true_lower_bound(self) -> isize {
        self.body().true_lower_bound
    }

    #[inline(always)]
    pub fn true_extent(self) -> isize {
        self.body()
            .true_upper_bound
            .wrapping_sub(self.true_lower_bound())
    }

    pub fn extent(self) -> isize {
        self.body()
            .upper_bound
            .wrapping_sub(self.body().lower_bound)
    }

    /// Whether one element is a single piece, in the order of its addresses.
    #[inline(always)]
    pub fn is_one_piece(self) -> bool {
        u32::from(self.body().flags) & OCA_DATATYPE_CONTIGUOUS != 0
            && self.true_extent() == self.size() as isize
    }

    pub fn is_mpi_packed(self) -> bool {
        self.handle == internals().packed
    }
}

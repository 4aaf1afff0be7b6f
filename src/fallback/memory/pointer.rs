//! What the driver says about an address.
//!
//! No answer is remembered, since freed addresses come back as memory of another kind.

use crate::failure::Result;
use cuda::Driver;
use cuda::sys::CUpointer_attribute::{self, *};
use cuda::sys::{CUcontext, CUmemorytype, CUresult};
use once_cell::sync::OnceCell;
use std::ffi::{c_int, c_uint, c_void};
use std::ops::Range;
use std::ptr::null_mut;
use verdict::MemoryKind;

static DRIVER: OnceCell<&Driver> = OnceCell::new();

/// Loads the driver now, since the program may first load and start it after `MPI_Init`.
pub fn load_driver() -> std::result::Result<(), String> {
    DRIVER.get_or_try_init(Driver::load_privately).map(drop)
}

#[inline(always)]
pub(super) fn driver() -> &'static Driver {
    DRIVER.get().expect("the driver is loaded first")
}

/// An allocation of device memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allocation {
    pub kind: MemoryKind,
    /// The address of its context. Pool and VMM memory have none.
    pub(super) context: usize,
    pub(super) device: c_int,
    start: usize,
    bytes: usize,
}

impl Allocation {
    /// For VMM memory this is about the whole reservation, of which parts may not be mapped.
    pub fn holds(&self, span: &Range<isize>) -> bool {
        self.start as isize <= span.start && span.end <= (self.start + self.bytes) as isize
    }

    /// How many of its bytes lie at and after `address`, if any.
    pub fn bytes_from(&self, address: isize) -> Option<usize> {
        (self.start + self.bytes)
            .checked_sub(address as usize)
            .filter(|bytes| *bytes > 0)
    }

    pub fn device(&self) -> c_int {
        self.device
    }
}

/// # Safety
/// Each pointer is to a value of its attribute's type.
#[inline(always)]
unsafe fn ask<const N: usize>(
    address: isize,
    mut attributes: [CUpointer_attribute; N],
    mut values: [*mut c_void; N],
) -> std::result::Result<(), cuda::Error> {
    // SAFETY: the driver takes any address, and the caller vouches for the values.
    unsafe {
        driver().cuPointerGetAttributes(
            N as c_uint,
            attributes.as_mut_ptr(),
            values.as_mut_ptr(),
            address as u64,
        )
    }
}

/// Until `cuInit` has succeeded, and again while the process ends, there is no device memory.
#[inline(always)]
fn means_no_device_memory(error: cuda::Error) -> bool {
    error.is(CUresult::CUDA_ERROR_NOT_INITIALIZED)
        || error.is(CUresult::CUDA_ERROR_DEINITIALIZED)
        || error.is(CUresult::CUDA_ERROR_NO_DEVICE)
        || error.is(CUresult::CUDA_ERROR_STUB_LIBRARY)
}

/// All that a host buffer costs: one query. False also where the driver cannot tell.
#[inline(always)]
pub fn is_host_memory(address: isize) -> bool {
    let mut place: c_uint = 0;
    // SAFETY: the attribute is an unsigned int.
    match unsafe {
        ask(
            address,
            [CU_POINTER_ATTRIBUTE_MEMORY_TYPE],
            [(&raw mut place).cast()],
        )
    } {
        Ok(()) => place != CUmemorytype::CU_MEMORYTYPE_DEVICE as c_uint,
        Err(error) => means_no_device_memory(error),
    }
}

/// `None` for host memory, pinned or not.
pub fn allocation_at(address: isize) -> Result<Option<Allocation>> {
    let (mut place, mut managed, mut device): (c_uint, c_uint, c_int) = (0, 0, 0);
    let (mut context, mut start, mut bytes): (CUcontext, usize, usize) = (null_mut(), 0, 0);
    // SAFETY: the values have the types that the driver's manual gives.
    let answer = unsafe {
        ask(
            address,
            [
                CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                CU_POINTER_ATTRIBUTE_IS_MANAGED,
                CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                CU_POINTER_ATTRIBUTE_CONTEXT,
                CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                CU_POINTER_ATTRIBUTE_RANGE_SIZE,
            ],
            [
                (&raw mut place).cast(),
                (&raw mut managed).cast(),
                (&raw mut device).cast(),
                (&raw mut context).cast(),
                (&raw mut start).cast(),
                (&raw mut bytes).cast(),
            ],
        )
    };
    match answer {
        // A failed kernel can make every driver call fail, and host messages must outlive that.
        Err(error) if means_no_device_memory(error) || host_can_read(address) => return Ok(None),
        Err(error) => return Err(error.into()),
        Ok(()) if place != CUmemorytype::CU_MEMORYTYPE_DEVICE as c_uint => return Ok(None),
        Ok(()) => {}
    }
    let kind = match (managed, context.is_null()) {
        (1.., _) => MemoryKind::Managed,
        (0, false) => MemoryKind::Plain,
        (0, true) if is_from_a_pool(address) => MemoryKind::Pool,
        (0, true) => MemoryKind::Vmm,
    };
    Ok(Some(Allocation {
        kind,
        context: context as usize,
        device,
        start,
        bytes,
    }))
}

/// Asked by itself, since a driver older than CUDA 11.3 refuses a list with this attribute.
fn is_from_a_pool(address: isize) -> bool {
    let mut pool: *mut c_void = null_mut();
    // SAFETY: the attribute is a handle.
    let answer = unsafe {
        ask(
            address,
            [CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE],
            [(&raw mut pool).cast()],
        )
    };
    answer.is_ok() && !pool.is_null()
}

/// Has the kernel read the byte, which fails without a signal.
fn host_can_read(address: isize) -> bool {
    use std::os::fd::AsRawFd;
    std::io::pipe().is_ok_and(|(_reader, writer)| {
        // SAFETY: the kernel checks the address, and an empty pipe has room for a byte.
        unsafe { libc::write(writer.as_raw_fd(), address as *const c_void, 1) == 1 }
    })
}

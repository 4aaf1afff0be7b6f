//! The few driver calls that a rank needs: a context, device memory and copies.

use std::ffi::{OsStr, c_int, c_uint, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use anyhow::{Context, Result, ensure};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use observe::driver::LIBRARY;

use super::functions::functions;
use crate::process;

functions! {
    struct Driver {
        cuInit(c_uint);
        cuDeviceGetCount(*mut c_int);
        cuDeviceGet(*mut c_int, c_int);
        cuDevicePrimaryCtxRetain(*mut *mut c_void, c_int);
        cuCtxSetCurrent(*mut c_void);
        cuCtxSynchronize();
        cuMemAlloc_v2(*mut *mut i32, usize);
        cuMemcpyHtoD_v2(*mut i32, *const i32, usize);
        cuMemcpyDtoH_v2(*mut i32, *const i32, usize);
    }
}

macro_rules! cuda {
    ($driver:expr, $name:ident($($argument:expr),*)) => {{
        // SAFETY: each pointer is to a live local, a slice or a `Buffer` of the stated length.
        let status = unsafe { ($driver.$name)($($argument),*) };
        ensure!(status == 0, "{} returned CUDA error {status}", stringify!($name));
    }};
}

/// A GPU whose primary context is current on this thread.
pub struct Gpu(Driver);

/// Device memory for `length` integers. It is never freed, so copies of this stay valid.
#[derive(Clone, Copy)]
pub struct Buffer {
    start: *mut i32,
    length: usize,
}

impl Buffer {
    pub fn part(self, offset: usize, length: usize) -> Self {
        assert!(offset + length <= self.length);
        Self {
            start: self.start.wrapping_add(offset),
            length,
        }
    }

    pub fn pointer(self) -> *mut i32 {
        self.start
    }

    pub fn addresses(self) -> std::ops::Range<usize> {
        self.start as usize..self.start.wrapping_add(self.length) as usize
    }
}

impl Gpu {
    /// Spreads the ranks of a host over its GPUs, as applications do.
    pub fn open() -> Result<Self> {
        // SAFETY: the CUDA driver's initialisers are safe to run in any process.
        let library = unsafe {
            Library::open(
                Some(OsStr::from_bytes(LIBRARY.to_bytes())),
                RTLD_NOW | RTLD_GLOBAL,
            )
        }
        .context("no CUDA driver")?;
        let driver = Driver::find(Box::leak(Box::new(library)))?;
        let (mut count, mut device, mut context) = (0, 0, ptr::null_mut());
        cuda!(driver, cuInit(0));
        cuda!(driver, cuDeviceGetCount(&mut count));
        ensure!(count > 0, "the CUDA driver sees no GPU");
        cuda!(
            driver,
            cuDeviceGet(&mut device, process::local_rank() % count)
        );
        cuda!(driver, cuDevicePrimaryCtxRetain(&mut context, device));
        cuda!(driver, cuCtxSetCurrent(context));
        Ok(Self(driver))
    }

    pub fn allocate(&self, length: usize) -> Result<Buffer> {
        let mut start = ptr::null_mut();
        cuda!(self.0, cuMemAlloc_v2(&mut start, length * size_of::<i32>()));
        Ok(Buffer { start, length })
    }

    pub fn write(&self, buffer: Buffer, values: &[i32]) -> Result<()> {
        let buffer = buffer.part(0, values.len());
        cuda!(
            self.0,
            cuMemcpyHtoD_v2(buffer.start, values.as_ptr(), size_of_val(values))
        );
        // A copy from pageable memory may return before the data has reached the device.
        cuda!(self.0, cuCtxSynchronize());
        Ok(())
    }

    pub fn read(&self, buffer: Buffer, values: &mut [i32]) -> Result<()> {
        let (buffer, bytes) = (buffer.part(0, values.len()), size_of_val(values));
        cuda!(
            self.0,
            cuMemcpyDtoH_v2(values.as_mut_ptr(), buffer.start, bytes)
        );
        Ok(())
    }
}

//! The few driver calls that a rank needs: a context, device memory and copies.

use std::ptr;

use anyhow::{Context, Result, anyhow, ensure};
use cuda::Driver;
use cuda::sys::{
    CUcomputemode, CUdevice, CUdevice_attribute, CUdeviceptr, CUmemAccess_flags, CUmemAccessDesc,
    CUmemAllocationGranularity_flags, CUmemAllocationProp, CUmemAllocationType, CUmemAttach_flags,
    CUmemLocation, CUmemLocationType, CUresult,
};
use verdict::MemoryKind;

use crate::process;

/// The GPU that this rank would use, before it has a context there.
pub struct Device {
    driver: &'static Driver,
    handle: CUdevice,
    /// How many GPUs the rank sees.
    pub among: i32,
}

/// A GPU whose primary context is current on this thread.
pub struct Gpu {
    pub(super) driver: &'static Driver,
    pub(super) device: CUdevice,
}

impl Device {
    /// Spreads the ranks of a host over its GPUs, as applications do.
    pub fn choose() -> Result<Self> {
        let driver = Driver::load()
            .map_err(|why| anyhow!(why))
            .context("no CUDA driver")?;
        let (mut among, mut handle) = (0, 0);
        // SAFETY: each pointer is to a local of the type that the call stores.
        unsafe {
            driver.cuInit(0)?;
            driver.cuDeviceGetCount(&mut among)?;
            ensure!(among > 0, "the CUDA driver sees no GPU");
            driver.cuDeviceGet(&mut handle, process::local_rank() % among)?;
        }
        Ok(Self {
            driver,
            handle,
            among,
        })
    }

    /// Whether it admits one process at a time, unless they go through MPS.
    pub fn is_exclusive(&self) -> bool {
        let (mut mode, attribute) = (0, CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
        // SAFETY: the call stores one integer.
        let known = unsafe {
            self.driver
                .cuDeviceGetAttribute(&mut mode, attribute, self.handle)
        };
        known.is_ok() && mode == CUcomputemode::CU_COMPUTEMODE_EXCLUSIVE_PROCESS as i32
    }

    pub fn open(&self) -> Result<Gpu> {
        let mut context = ptr::null_mut();
        // SAFETY: the first call stores the context that the second takes, and it is never released.
        let opened = unsafe {
            (self
                .driver
                .cuDevicePrimaryCtxRetain(&mut context, self.handle))
            .and_then(|()| self.driver.cuCtxSetCurrent(context))
        };
        match opened {
            Err(error) if self.is_exclusive() && !error.is(CUresult::CUDA_ERROR_OUT_OF_MEMORY) => {
                Err(Taken.into())
            }
            opened => Ok(opened.map(|()| Gpu {
                driver: self.driver,
                device: self.handle,
            })?),
        }
    }
}

/// Why a rank has no context on a GPU that works.
#[derive(Debug)]
pub struct Taken;

impl std::fmt::Display for Taken {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("the GPU is in exclusive-process mode, and another process has it")
    }
}

impl std::error::Error for Taken {}

impl Gpu {
    /// All device memory that the checks use comes from here.
    pub fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<CUdeviceptr, cuda::Error> {
        let (driver, mut start) = (self.driver, 0);
        let everywhere = CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
        // SAFETY: each call stores one device pointer. A null stream is the default one.
        unsafe {
            match kind {
                MemoryKind::Plain => driver.cuMemAlloc_v2(&mut start, bytes)?,
                MemoryKind::Pool => {
                    driver.cuMemAllocAsync(&mut start, bytes, ptr::null_mut())?;
                    driver.cuCtxSynchronize()?;
                }
                MemoryKind::Vmm => start = self.map(bytes)?,
                MemoryKind::Managed => driver.cuMemAllocManaged(&mut start, bytes, everywhere)?,
            }
        }
        Ok(start)
    }

    fn map(&self, bytes: usize) -> Result<CUdeviceptr, cuda::Error> {
        let location = CUmemLocation {
            type_: CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
            id: self.device,
        };
        let properties = CUmemAllocationProp {
            type_: CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            location,
            // SAFETY: zero is a valid value of each field, and asks for nothing.
            ..unsafe { std::mem::zeroed() }
        };
        let access = CUmemAccessDesc {
            location,
            flags: CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
        };
        let least = CUmemAllocationGranularity_flags::CU_MEM_ALLOC_GRANULARITY_MINIMUM;
        let (driver, mut step, mut start, mut handle) = (self.driver, 1, 0, 0);
        // SAFETY: each pointer is to a local of the type that the call reads or stores.
        unsafe {
            driver.cuMemGetAllocationGranularity(&mut step, &properties, least)?;
            let bytes = bytes.next_multiple_of(step);
            driver.cuMemAddressReserve(&mut start, bytes, 0, 0, 0)?;
            driver.cuMemCreate(&mut handle, bytes, &properties, 0)?;
            driver.cuMemMap(start, bytes, 0, handle, 0)?;
            driver.cuMemSetAccess(start, bytes, &access, 1)?;
        }
        Ok(start)
    }

    pub fn write(&self, to: CUdeviceptr, values: &[i32]) -> Result<()> {
        // SAFETY: the slice has that many bytes, and the driver checks the device's side.
        unsafe {
            self.driver
                .cuMemcpyHtoD_v2(to, values.as_ptr().cast(), size_of_val(values))?;
            // A copy from pageable memory may return before the data has reached the device.
            Ok(self.driver.cuCtxSynchronize()?)
        }
    }

    pub fn read(&self, from: CUdeviceptr, values: &mut [i32]) -> Result<()> {
        let bytes = size_of_val(values);
        // SAFETY: the slice has that many bytes, and the driver checks the device's side.
        Ok(unsafe {
            self.driver
                .cuMemcpyDtoH_v2(values.as_mut_ptr().cast(), from, bytes)
        }?)
    }
}

//! The CUDA driver, asked only what changes nothing.

use cuda::LIBRARY;
use cuda::sys::CUresult::*;
use facts::{Driver, DriverState, InitCause, InitFailure};
use std::ffi::CString;

/// What a failure of `cuInit`, or of any call after it, means.
pub(super) fn failure(error: cuda::Error) -> DriverState {
    let Some(code) = error.code else {
        return DriverState::Uninitialised;
    };
    let failed = |cause| DriverState::Failed(InitFailure { code, cause });
    if error.is(CUDA_ERROR_NOT_INITIALIZED) || error.is(CUDA_ERROR_DEINITIALIZED) {
        DriverState::Uninitialised
    } else if error.is(CUDA_ERROR_STUB_LIBRARY) || code < 0 {
        // Stubs from before CUDA 11.1 return -1.
        DriverState::Stub
    } else if error.is(CUDA_ERROR_NO_DEVICE) {
        DriverState::Devices(0)
    } else if error.is(CUDA_ERROR_INVALID_DEVICE) {
        failed(InitCause::RepeatedDevice)
    } else if error.is(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH) {
        failed(InitCause::VersionMismatch)
    } else if error.is(CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE) {
        failed(InitCause::NoForwardCompatibility)
    } else if error.is(CUDA_ERROR_SYSTEM_NOT_READY) {
        failed(InitCause::NoFabricManager)
    } else {
        failed(InitCause::Other)
    }
}

/// Whether the loader can find no driver.
pub fn is_absent() -> bool {
    loader::loaded_path("libcuda.so.1").is_none() && cuda::Driver::search().is_err()
}

pub(super) fn look() -> Driver {
    let driver = match cuda::Driver::search() {
        Ok(Some(driver)) => driver,
        Ok(None) => return Driver::NotLoaded,
        Err(message) => return Driver::Absent(message),
    };
    let (mut count, mut version) = (0, 0);
    // SAFETY: it stores an int, or fails before `cuInit`.
    let counted = unsafe { driver.cuDeviceGetCount(&mut count) };
    // SAFETY: it stores an int, and needs no `cuInit`.
    let has_version = unsafe { driver.cuDriverGetVersion(&mut version) }.is_ok();
    Driver::Loaded {
        path: loader::loaded_path("libcuda.so")
            .unwrap_or(LIBRARY.into())
            .to_string_lossy()
            .into(),
        state: counted.map_or_else(failure, |()| DriverState::Devices(count.max(0) as u32)),
        version: has_version.then_some(version),
    }
}

/// Those of the functions that the driver lacks.
pub(super) fn missing_of(driver: &cuda::Driver, names: &[CString]) -> Vec<String> {
    let mut missing = Vec::new();
    for name in names {
        if !driver.exports(name) {
            missing.push(name.to_string_lossy().into());
        }
    }
    missing
}

pub(super) fn context_is_current() -> bool {
    let mut context = std::ptr::null_mut();
    // SAFETY: it stores a context, or fails before `cuInit`.
    let ask = |driver: cuda::Driver| unsafe { driver.cuCtxGetCurrent(&mut context) }.is_ok();
    cuda::Driver::already_loaded().is_some_and(ask) && !context.is_null()
}

//! The CUDA driver, asked only what changes nothing.
//!
//! cudarc gives the types and codes. Its loader is of no use here: it loads the library, prefers
//! the toolkit's stub, and panics when there is none.

use cuda::sys::{CUcontext, CUresult};
use facts::{Driver, DriverState};
use loader::Library;
use std::ffi::{CStr, c_int};

pub const LIBRARY: &CStr = c"libcuda.so.1";

/// What the copy engine of every Open MPI series calls, under the names that the driver exports.
const NEEDED: &[&CStr] = &[
    c"cuCtxGetCurrent",
    c"cuCtxGetDevice",
    c"cuCtxSetCurrent",
    c"cuDeviceCanAccessPeer",
    c"cuDeviceGet",
    c"cuEventCreate",
    c"cuEventDestroy_v2",
    c"cuEventQuery",
    c"cuEventRecord",
    c"cuMemAlloc_v2",
    c"cuMemFree_v2",
    c"cuMemGetAddressRange_v2",
    c"cuMemHostRegister_v2",
    c"cuMemHostUnregister",
    c"cuMemcpy",
    c"cuMemcpyAsync",
    c"cuPointerGetAttribute",
    c"cuPointerGetAttributes",
    c"cuStreamCreate",
    c"cuStreamSynchronize",
];

/// Calls a driver function that stores one value. The result stays an integer, since a newer
/// driver has codes that cudarc's enum lacks.
///
/// # Safety
/// The function takes just a `*mut T`.
unsafe fn ask<T>(driver: &Library, name: &CStr, mut value: T) -> Result<T, c_int> {
    // SAFETY: the caller vouches for the signature.
    match unsafe {
        driver
            .function::<Option<unsafe extern "C" fn(*mut T) -> c_int>>(name)
            .map(|query| query(&mut value))
    } {
        Some(0) => Ok(value),
        Some(code) => Err(code),
        None => Err(CUresult::CUDA_ERROR_NOT_INITIALIZED as c_int),
    }
}

/// What a failure of `cuInit`, or of any call after it, means.
pub(super) fn failure(code: c_int) -> DriverState {
    let is = |known: CUresult| code == known as c_int;
    if is(CUresult::CUDA_ERROR_NOT_INITIALIZED) || is(CUresult::CUDA_ERROR_DEINITIALIZED) {
        DriverState::Uninitialised
    } else if is(CUresult::CUDA_ERROR_STUB_LIBRARY) || code < 0 {
        // Stubs from before CUDA 11.1 return -1.
        DriverState::Stub
    } else if is(CUresult::CUDA_ERROR_NO_DEVICE) {
        DriverState::Devices(0)
    } else {
        DriverState::Failed(code)
    }
}

/// Whether the loader can find no driver.
pub fn is_absent() -> bool {
    loader::loaded_path("libcuda.so.1").is_none() && Library::search(LIBRARY).is_err()
}

pub(super) fn look() -> Driver {
    let library = match Library::search(LIBRARY) {
        Ok(Some(library)) => library,
        Ok(None) => return Driver::NotLoaded,
        Err(message) => return Driver::Absent(message),
    };
    // SAFETY: both store an int. Before `cuInit` the first fails and the second needs none.
    let (count, version) = unsafe {
        (
            ask::<c_int>(&library, c"cuDeviceGetCount", 0),
            ask(&library, c"cuDriverGetVersion", 0),
        )
    };
    let missing = NEEDED
        .iter()
        .filter(|name| library.symbol::<()>(name).is_none());
    Driver::Loaded {
        path: loader::loaded_path("libcuda.so")
            .unwrap_or(LIBRARY.into())
            .to_string_lossy()
            .into(),
        state: count.map_or_else(failure, |count| DriverState::Devices(count.max(0) as u32)),
        version: version.ok(),
        missing: missing.map(|name| name.to_string_lossy().into()).collect(),
    }
}

pub(super) fn context_is_current() -> bool {
    Library::loaded("libcuda.so").is_some_and(|driver| {
        // SAFETY: it stores a context, or fails before `cuInit`.
        unsafe { ask::<CUcontext>(&driver, c"cuCtxGetCurrent", std::ptr::null_mut()) }
            .is_ok_and(|context| !context.is_null())
    })
}

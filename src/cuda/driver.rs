//! `libcuda.so.1` and the functions that we call in it.

use crate::error::Error;
use cudarc::driver::sys::{self, *};
use loader::Library;
use once_cell::sync::OnceCell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_ulonglong, c_void};

pub const LIBRARY: &CStr = c"libcuda.so.1";

const fn terminated(name: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(name.as_bytes()) {
        Ok(name) => name,
        Err(_) => panic!("the name ends in its only NUL"),
    }
}

macro_rules! driver {
    ($($name:ident($($parameter:ident: $kind:ty),*);)*) => {
        /// The loaded driver. Each function is looked up at its first call.
        #[allow(non_snake_case)]
        pub struct Driver {
            library: Library,
            $($name: OnceCell<Option<unsafe extern "C" fn($($kind),*) -> c_int>>,)*
        }

        #[allow(non_snake_case)]
        impl Driver {
            fn new(library: Library) -> Self {
                Self { library, $($name: OnceCell::new(),)* }
            }

            $(
                /// # Safety
                /// The arguments are what the driver API documents for this function.
                #[inline]
                pub unsafe fn $name(&self, $($parameter: $kind),*) -> Result<(), Error> {
                    const _: unsafe fn($($kind),*) -> CUresult = sys::$name;
                    const NAME: &CStr = terminated(concat!(stringify!($name), "\0"));
                    // SAFETY: the constant above proves that the signature is the driver's.
                    let function = self.$name.get_or_init(|| unsafe { self.library.function(NAME) });
                    // SAFETY: the caller vouches for the arguments.
                    match function.map(|function| unsafe { function($($parameter),*) }) {
                        Some(0) => Ok(()),
                        code => Err(Error { function: stringify!($name), code }),
                    }
                }
            )*
        }
    };
}

driver! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: *mut c_int);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice);
    cuDeviceGetPCIBusId(text: *mut c_char, capacity: c_int, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuDevicePrimaryCtxRelease_v2(device: CUdevice);

    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxGetDevice(device: *mut CUdevice);
    cuCtxSetCurrent(context: CUcontext);
    cuCtxPushCurrent_v2(context: CUcontext);
    cuCtxPopCurrent_v2(context: *mut CUcontext);
    cuCtxSynchronize();

    cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamSynchronize(stream: CUstream);

    cuPointerGetAttributes(count: c_uint, attributes: *mut CUpointer_attribute, values: *mut *mut c_void, pointer: CUdeviceptr);
    cuMemAlloc_v2(pointer: *mut CUdeviceptr, bytes: usize);
    cuMemFree_v2(pointer: CUdeviceptr);
    cuMemAllocAsync(pointer: *mut CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemAllocManaged(pointer: *mut CUdeviceptr, bytes: usize, flags: c_uint);
    cuMemHostRegister_v2(pointer: *mut c_void, bytes: usize, flags: c_uint);
    cuMemHostUnregister(pointer: *mut c_void);

    cuMemGetAllocationGranularity(bytes: *mut usize, properties: *const CUmemAllocationProp, which: CUmemAllocationGranularity_flags);
    cuMemAddressReserve(pointer: *mut CUdeviceptr, bytes: usize, alignment: usize, wanted: CUdeviceptr, flags: c_ulonglong);
    cuMemCreate(handle: *mut CUmemGenericAllocationHandle, bytes: usize, properties: *const CUmemAllocationProp, flags: c_ulonglong);
    cuMemMap(pointer: CUdeviceptr, bytes: usize, offset: usize, handle: CUmemGenericAllocationHandle, flags: c_ulonglong);
    cuMemSetAccess(pointer: CUdeviceptr, bytes: usize, access: *const CUmemAccessDesc, count: usize);

    cuIpcGetMemHandle(handle: *mut CUipcMemHandle, pointer: CUdeviceptr);
    cuIpcOpenMemHandle_v2(pointer: *mut CUdeviceptr, handle: CUipcMemHandle, flags: c_uint);
    cuIpcCloseMemHandle(pointer: CUdeviceptr);

    cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, bytes: usize);
    cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize);
    cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemcpy2DAsync_v2(copy: *const CUDA_MEMCPY2D, stream: CUstream);
    cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D, stream: CUstream);
}

impl Driver {
    /// The driver if it is loaded, `Ok(None)` if it only could be, else the loader's complaint.
    /// This loads nothing.
    pub fn search() -> Result<Option<Self>, String> {
        Ok(Library::search(LIBRARY)?.map(Self::new))
    }

    /// The driver if something else has loaded it. This touches no file.
    pub fn already_loaded() -> Option<Self> {
        Library::loaded("libcuda.so").map(Self::new)
    }

    /// Loads the driver for the life of the process, without initialising it.
    pub fn load() -> Result<&'static Self, String> {
        Self::load_with(libc::RTLD_NOW | libc::RTLD_GLOBAL)
    }

    /// As [`Self::load`], but adds no symbol to the program's scope.
    pub fn load_privately() -> Result<&'static Self, String> {
        Self::load_with(libc::RTLD_LAZY | libc::RTLD_LOCAL)
    }

    fn load_with(flags: c_int) -> Result<&'static Self, String> {
        // SAFETY: the driver's constructors are safe to run in any process.
        let library = unsafe { Library::open(LIBRARY, flags) }?;
        let library = library.ok_or("the loader gives no reason")?;
        Ok(Box::leak(Box::new(Self::new(library))))
    }

    pub fn exports(&self, function: &CStr) -> bool {
        self.library.symbol::<()>(function).is_some()
    }
}

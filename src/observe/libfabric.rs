//! Can the libfabric under mtl/ofi or btl/ofi use the device pointers that it is handed?
//!
//! It has no function that tells, and several providers offer `FI_HMEM` either way. But its CUDA
//! support defines the variables `FI_HMEM_CUDA_*` as it starts, and keeps the CUDA runtime loaded
//! only if it succeeds (`cuda_hmem_init` in `src/hmem_cuda.c`, libfabric 1.15 to 2.6).

use crate::abi::*;
use facts::{Facts, Libfabric, LibfabricCuda};
use loader::Library;
use ompi::vars;
use std::ffi::CStr;
use std::ptr::null_mut;

/// Earlier releases define those variables late or never.
const DEFINES_VARIABLES_FIRST: u32 = 1 << 16 | 15;

/// `None` unless a provider has offered `FI_HMEM`. Adds the setting that bears on that.
pub fn look(facts: &mut Facts) -> Option<Libfabric> {
    let mtl = facts.mtl.as_ref().filter(|mtl| mtl.name == "ofi");
    let btl = facts.btl("ofi");
    let takes_device_pointers =
        mtl.is_some_and(|mtl| mtl.direct) || btl.is_some_and(|btl| btl.device_rdma);
    if mtl.is_some()
        && let Some(filter) = vars::environment("FI_HMEM")
    {
        facts.settings.insert(filter.name.clone(), filter);
    }
    if !takes_device_pointers {
        return None;
    }
    let path = loader::loaded_path("libfabric.so")?;
    let libfabric = Library::search(&path).ok()??;
    Some(Libfabric {
        library: path.to_string_lossy().into(),
        cuda: cuda(&libfabric).unwrap_or_default(),
    })
}

fn cuda(libfabric: &Library) -> Option<LibfabricCuda> {
    // SAFETY: a public function that returns a constant.
    let version = unsafe { libfabric.function::<oca_fi_version_fn>(c"fi_version")?() };
    let is_loaded = |name| matches!(Library::search(name), Ok(Some(_)));
    // It is linked with the runtime, or opens it under this name.
    let is_linked = libfabric.symbol::<u8>(c"cudaGetDeviceCount").is_some();
    let has_runtime = is_linked || is_loaded(c"libcudart.so");
    // Before 2.0 it opens the driver by a link that containers often lack.
    let has_driver = is_linked || version >= 2 << 16 || is_loaded(c"libcuda.so");
    Some(match defines_cuda_variables(libfabric)? {
        // Intel ships this provider apart, with CUDA support of its own.
        false if loader::loaded_path("libpsm3-fi.so").is_some() => LibfabricCuda::Unknown,
        false if has_runtime && version < DEFINES_VARIABLES_FIRST => LibfabricCuda::Unknown,
        false => LibfabricCuda::Absent,
        true if !has_runtime => LibfabricCuda::DidNotStart,
        true if has_driver => LibfabricCuda::Started,
        true => LibfabricCuda::Unknown,
    })
}

/// `None` if the list lacks even `FI_PROVIDER`, which every release defines.
fn defines_cuda_variables(libfabric: &Library) -> Option<bool> {
    let (mut variables, mut count) = (null_mut(), 0);
    // SAFETY: both are public functions. A provider is open, so libfabric is initialised, and the
    // first only copies its list: `count` entries with terminated names, which the second frees.
    unsafe {
        let free = libfabric.function::<oca_fi_freeparams_fn>(c"fi_freeparams")?;
        let list = libfabric.function::<oca_fi_getparams_fn>(c"fi_getparams")?;
        if list(&mut variables, &mut count) != 0 || variables.is_null() {
            return None;
        }
        let defines = |prefix: &[u8]| {
            let mut names = (0..count as usize).map(|at| CStr::from_ptr((*variables.add(at)).name));
            names.any(|name| name.to_bytes().starts_with(prefix))
        };
        let answer = defines(b"FI_PROVIDER").then(|| defines(b"FI_HMEM_CUDA_"));
        free(variables);
        answer
    }
}

//! Asks UCX for the values of its settings.

use crate::abi::*;
use loader::{Library, text};
use ompi::abi::oca_ucs_option_fn;
use std::ffi::{CStr, c_void};
use std::ptr::{NonNull, null, null_mut};

/// What a UCX function prints to the stream that it is given.
pub fn printed(print: &dyn Fn(*mut c_void)) -> Option<String> {
    let (mut buffer, mut length) = (null_mut(), 0);
    // SAFETY: closing a memory stream leaves a terminated buffer that is ours to free.
    unsafe {
        let stream = NonNull::new(libc::open_memstream(&mut buffer, &mut length))?.as_ptr();
        print(stream.cast());
        libc::fclose(stream);
        let printed = text(buffer);
        libc::free(buffer.cast());
        Some(printed)
    }
}

/// The settings of Open MPI's contexts, as lines `UCX_NAME=VALUE`. It reads no variable that
/// pml/ucx has not read in the same way (`pml_ucx.c`, 5.0.10), so UCX warns of nothing new.
pub fn of_context(ucp: &Library) -> Option<String> {
    let mut config = null_mut();
    // SAFETY: public UCX functions, given what they document. The configuration is our own copy.
    unsafe {
        let read = ucp.function::<oca_ucp_config_read_fn>(c"ucp_config_read")?;
        let print = ucp.function::<oca_ucp_config_print_fn>(c"ucp_config_print")?;
        let release = ucp.function::<oca_ucp_config_release_fn>(c"ucp_config_release")?;
        if read(c"MPI".as_ptr(), null(), &mut config) != 0 {
            return None;
        }
        let flags = OCA_UCS_CONFIG_PRINT_VALUES;
        let lines = printed(&|stream| print(config, stream, c"".as_ptr(), flags));
        release(config);
        lines
    }
}

/// One of the options that UCX reads once for the process, by its name without `UCX_`.
pub fn of_process(ucp: &Library, name: &CStr) -> Option<String> {
    let mut value = [0; libc::PATH_MAX as usize];
    // SAFETY: a public UCX function; the last byte stays zero.
    unsafe {
        let status = ucp.function::<oca_ucs_option_fn>(c"ucs_global_opts_get_value")?(
            name.as_ptr(),
            value.as_mut_ptr(),
            value.len() - 1,
        );
        (status == 0).then(|| text(value.as_ptr()))
    }
}

/// One of the `UCX_MEM_*` options, which steer the hooks in the allocators. They have no query
/// function, but their struct is public (`src/ucm/api/ucm.h`, UCX 1.11 to 1.22).
pub fn of_memory_hooks(ucp: &Library, name: &str) -> Option<String> {
    // SAFETY: the symbol is at least this large, and is written only as UCX loads.
    let options = unsafe { ucp.symbol::<oca_ucm_options>(c"ucm_global_opts")?.read() };
    let flag = |value| if value == 0 { "n" } else { "y" };
    let modes = |bits: u32| {
        let has = |mode: u32| bits & 1 << mode != 0;
        match (has(OCA_UCM_HOOK_RELOC), has(OCA_UCM_HOOK_BISTRO)) {
            (true, true) => "reloc,bistro",
            (true, false) => "reloc",
            (false, true) => "bistro",
            (false, false) => "none",
        }
    };
    let value = match name {
        "UCX_MEM_EVENTS" => flag(options.events),
        "UCX_MEM_MALLOC_HOOKS" => flag(options.malloc_hooks),
        "UCX_MEM_MALLOC_RELOC" => flag(options.malloc_reloc),
        "UCX_MEM_MMAP_HOOK_MODE" => modes(1_u32.checked_shl(options.mmap_hook_mode as u32)?),
        "UCX_MEM_CUDA_HOOK_MODE" => modes(options.cuda_hook_modes),
        _ => return None,
    };
    Some(value.into())
}

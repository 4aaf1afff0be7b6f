//! Asks UCX for the values of its settings.

use crate::abi::*;
use loader::{Library, text};
use ompi::abi::oca_ucs_option_fn;
use std::ffi::{CStr, c_char, c_void};
use std::mem::offset_of;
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
    // SAFETY: a public UCX function, which writes at most `room` bytes.
    unsafe {
        let get = ucp.function::<oca_ucs_option_fn>(c"ucs_global_opts_get_value")?;
        written(&|value, room| get(name.as_ptr(), value, room))
    }
}

/// One of the options that steer the hooks in the allocators, by its name without `UCX_MEM_`.
/// Their struct changes from release to release, so UCX reads it by its own description of it
/// (`src/ucs/config/ucm_opts.c`, UCX 1.11 to 1.22).
pub fn of_memory_hooks(ucp: &Library, name: &CStr) -> Option<String> {
    let options = ucp.symbol::<c_void>(c"ucm_global_opts")?.as_ptr();
    let fields = description(ucp, c"UCM")?;
    // SAFETY: `fields` describes `options`, and the function writes at most `room` bytes.
    unsafe {
        let get = ucp.function::<oca_ucs_config_get_fn>(c"ucs_config_parser_get_value")?;
        written(&|value, room| get(options, fields, name.as_ptr(), value, room))
    }
}

/// The fields of the struct of settings that has this title.
fn description(ucp: &Library, title: &CStr) -> Option<*mut c_void> {
    let head = ucp.symbol::<oca_ucs_link>(c"ucs_config_global_list")?;
    let (head, mut link) = (head.as_ptr(), head.as_ptr());
    let is_static = |place: *const c_void| loader::path_of(place).is_some();
    loop {
        // SAFETY: the list is circular, and changes only as UCX's libraries load, which they have.
        // Its entries are statics. Their pointers are followed only if they lead into a library.
        unsafe {
            link = Some((*link).next).filter(|next| *next != head && !next.is_null())?;
            let entry = link.byte_sub(offset_of!(oca_ucs_config_table, link));
            let table = entry.cast::<oca_ucs_config_table>().read();
            if is_static(table.name.cast()) && CStr::from_ptr(table.name) == title {
                return is_static(table.fields).then_some(table.fields);
            }
        }
    }
}

/// The text that a UCX function writes to a buffer, if it succeeds.
fn written(write: &dyn Fn(*mut c_char, usize) -> i8) -> Option<String> {
    let mut value = [0; libc::PATH_MAX as usize];
    let status = write(value.as_mut_ptr(), value.len() - 1);
    // SAFETY: the last byte has stayed zero.
    (status == 0).then(|| unsafe { text(value.as_ptr()) })
}

//! The sizes, offsets and functions of the Open MPI in this process.

use facts::Series;
use ompi::abi::*;
use ompi::host::{self, Host};
use once_cell::sync::OnceCell;
use std::ffi::{CStr, c_int, c_void};
use std::ptr::NonNull;

pub struct Internals {
    pub host: &'static Host,
    pub is_debug_build: bool,
    /// Where a request's [`oca_request`] begins.
    pub request_tail: usize,
    /// The class of a collective's request. MPI's functions write into the part that it adds
    /// (ompi/mca/coll/base/coll_base_util.c, 4.1.6).
    pub request_class: *mut oca_class,
    pub request_functions: *mut oca_request_functions,
    pub communicator_size: usize,
    /// Where a communicator points to its table of collectives.
    pub coll_table: usize,
    /// Where in a coll module's functions disable stands.
    pub coll_disable: usize,
    pub pml_add_comm: *mut oca_pml_add_comm_fn,
    pub pml_transfers: *mut oca_pml_transfers,
    pub byte: *mut c_void,
    pub packed: *mut c_void,
    pub null_request: *mut c_void,
    pub fortran_requests: *mut c_void,
    pub architecture: *const i32,
    pub initialize_class: unsafe extern "C" fn(*mut oca_class),
    pub complete_request: unsafe extern "C" fn(*mut c_void) -> c_int,
    pub register_progress: unsafe extern "C" fn(oca_progress_fn) -> c_int,
    pub set_array_item: unsafe extern "C" fn(*mut c_void, c_int, *mut c_void) -> c_int,
    pub create_convertor: unsafe extern "C" fn(i32, i32) -> *mut c_void,
    pub prepare_convertor:
        unsafe extern "C" fn(*mut c_void, *const c_void, usize, *const c_void) -> i32,
    pub list_pieces: unsafe extern "C" fn(*mut c_void, *mut oca_piece, *mut u32, *mut usize) -> i32,
}

// SAFETY: the pointers are to statics of libmpi, which stays loaded while it can call us.
unsafe impl Send for Internals {}
// SAFETY: as above.
unsafe impl Sync for Internals {}

static INTERNALS: OnceCell<Internals> = OnceCell::new();

/// Open MPI learns of none of our functions until [`confirm`] has succeeded.
#[inline(always)]
pub fn internals() -> &'static Internals {
    INTERNALS.get().expect("the layouts are confirmed first")
}

/// The error says, for users, what is not as we know it.
pub fn confirm() -> Result<&'static Internals, String> {
    INTERNALS.get_or_try_init(find)
}

/// A symbol that the fallback cannot do without.
pub fn needed<T>(name: &CStr) -> Result<*mut T, String> {
    host::symbol(name)
        .map(NonNull::as_ptr)
        .ok_or_else(|| format!("this Open MPI does not export {}", name.to_string_lossy()))
}

/// # Safety
/// `F` is the type of that function.
unsafe fn function<F: Copy>(name: &CStr) -> Result<F, String> {
    // SAFETY: the caller vouches for the type, and the address is not null.
    Ok(unsafe { loader::as_function(NonNull::new(needed(name)?)) })
}

fn class_size(name: &CStr) -> Result<usize, String> {
    // SAFETY: every symbol named `*_class` is a class record.
    Ok(unsafe { (*needed::<oca_class>(name)?).size })
}

fn find() -> Result<Internals, String> {
    let host = Host::get().ok_or("the internals of this Open MPI are unknown")?;
    let can_tolerate_faults = host::symbol::<u8>(c"ompi_ftmpi_enabled").is_some();
    let (table_from_end, coll_disable, transfers) = match host.series {
        Series::V4_0 => (
            OCA_COLL_TABLE_FROM_END_4_0,
            OCA_COLL_DISABLE_AT_4,
            OCA_PML_TRANSFERS_AT_4,
        ),
        Series::V4_1 => (
            OCA_COLL_TABLE_FROM_END_4_1,
            OCA_COLL_DISABLE_AT_4,
            OCA_PML_TRANSFERS_AT_4,
        ),
        Series::V5_0 if can_tolerate_faults => (
            OCA_COLL_TABLE_FROM_END_5_FAULT_TOLERANT,
            OCA_COLL_DISABLE_AT_5,
            OCA_PML_TRANSFERS_AT_5,
        ),
        Series::V5_0 => (
            OCA_COLL_TABLE_FROM_END_5,
            OCA_COLL_DISABLE_AT_5,
            OCA_PML_TRANSFERS_AT_5,
        ),
        Series::V6 => return Err("it supports Open MPI 4.0, 4.1 and 5.0".into()),
    };
    let request_tail = class_size(c"opal_free_list_item_t_class")?;
    if class_size(c"ompi_request_t_class")? != request_tail + size_of::<oca_request>() {
        return Err("a request has an unknown size".into());
    }
    let request_functions = needed::<oca_request_functions>(c"ompi_request_functions")?;
    if NonNull::new(request_functions.cast()).and_then(loader::symbol_size)
        != Some(size_of::<oca_request_functions>())
    {
        return Err("the table of Wait and Test functions has an unknown size".into());
    }
    // After reduce_local come base_data, and from 5.0.10 on revoke_local before it.
    let module_words = (class_size(c"mca_coll_base_module_t_class")? - host.object_size) / 8;
    let known_words = 1 + coll_disable as usize + 3;
    if module_words != known_words && (host.series, module_words) != (Series::V5_0, known_words + 1)
    {
        return Err("a coll module has an unknown size".into());
    }
    let communicator_size = class_size(c"ompi_communicator_t_class")?;
    let pml = needed::<usize>(c"mca_pml")?;
    // SAFETY: tests/abi/messaging.c compares each function's type with the real declaration.
    unsafe {
        Ok(Internals {
            host,
            is_debug_build: host.object_size != size_of::<oca_object>(),
            request_tail,
            request_class: needed(c"ompi_coll_base_nbc_request_t_class")
                .or_else(|_| needed(c"ompi_request_t_class"))?,
            request_functions,
            communicator_size,
            coll_table: communicator_size - table_from_end as usize,
            coll_disable: coll_disable as usize,
            pml_add_comm: pml.wrapping_add(OCA_PML_ADD_COMM_AT as usize).cast(),
            pml_transfers: pml.wrapping_add(transfers as usize).cast(),
            byte: needed(c"ompi_mpi_byte")?,
            packed: needed(c"ompi_mpi_packed")?,
            null_request: needed(c"ompi_request_null")?,
            fortran_requests: needed(c"ompi_request_f_to_c_table")?,
            architecture: needed(c"opal_local_arch")?,
            initialize_class: function(c"opal_class_initialize")?,
            complete_request: function(c"ompi_grequest_complete")?,
            register_progress: function(c"opal_progress_register")?,
            set_array_item: function(c"opal_pointer_array_set_item")?,
            create_convertor: function(c"opal_convertor_create")?,
            prepare_convertor: function(c"opal_convertor_prepare_for_send")?,
            list_pieces: function(c"opal_convertor_raw")?,
        })
    }
}

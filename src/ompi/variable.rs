//! Registers MCA variables. Those that belong to no component outlast ours.

use crate::abi::*;
use crate::host::function;
use once_cell::sync::OnceCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering};

pub struct Variable<'a> {
    pub framework: &'a CStr,
    pub component: Option<&'a CStr>,
    pub name: &'a str,
    pub help: &'a str,
    pub flags: u32,
    pub level: u32,
    pub scope: u32,
}

impl<'a> Variable<'a> {
    /// `mpi_NAME`, fixed once MPI starts.
    pub fn of_mpi(name: &'a str, help: &'a str, flags: u32) -> Self {
        Self {
            framework: c"mpi",
            component: None,
            name,
            help,
            flags,
            level: OCA_VAR_LEVEL_1,
            scope: OCA_VAR_SCOPE_READONLY,
        }
    }

    /// Open MPI replaces `default` by an allocated string, and frees whatever the storage holds
    /// when it shuts down (opal/mca/base/mca_base_var.c, 4.0.7 to 5.0.10). Returns the variable's index.
    pub fn register_string(
        &self,
        storage: &'static AtomicPtr<c_char>,
        default: Option<&CStr>,
    ) -> Option<c_int> {
        storage.store(
            default.map_or(null(), CStr::as_ptr).cast_mut(),
            Ordering::Release,
        );
        // SAFETY: static storage for a string, in a library that is never unloaded.
        let index = unsafe { self.register(OCA_VAR_TYPE_STRING, storage.as_ptr().cast()) };
        if index.is_none() {
            storage.store(null_mut(), Ordering::Release);
        }
        index
    }

    /// # Safety
    /// `storage` holds a value of type `kind` for the life of the process.
    pub unsafe fn register(&self, kind: u32, storage: *mut c_void) -> Option<c_int> {
        let (name, help) = (CString::new(self.name).ok()?, CString::new(self.help).ok()?);
        let name = if name.is_empty() {
            null()
        } else {
            name.as_ptr()
        };
        // SAFETY: the signature is the same in every release of MCA 2.1, and the strings are copied.
        let index = unsafe {
            static REGISTER: OnceCell<oca_var_register_fn> = OnceCell::new();
            let register = (*REGISTER.get_or_init(|| function(c"mca_base_var_register")))?;
            register(
                c"ompi".as_ptr(),
                self.framework.as_ptr(),
                self.component.map_or(null(), CStr::as_ptr),
                name,
                help.as_ptr(),
                kind as _,
                null_mut(),
                0,
                self.flags as _,
                self.level as _,
                self.scope as _,
                storage,
            )
        };
        (index >= 0).then_some(index)
    }
}

//! Our coll module for one communicator, which remembers the modules that it covers.

use super::neighbors::Neighbors;
use crate::failure::Result;
use crate::internals::{Communicator, Ranks, class_of, internals, release, retain, write_header};
use ompi::abi::*;
use once_cell::sync::OnceCell;
use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::ptr::{null, null_mut};

pub const ENTRIES: usize = OCA_REDUCE_LOCAL as usize + 1;
const BLOCKING_ENTRIES: usize = OCA_COLLECTIVES as usize;
const NO_ENTRY: oca_coll_entry = oca_coll_entry {
    function: null_mut(),
    module: null_mut(),
};

/// Open MPI frees it with `free`, after the destructor.
#[repr(C)]
pub struct Module {
    /// An `mca_coll_base_module_t`, which in a debug build of 5.0.10 is 624 bytes long.
    base: std::cell::UnsafeCell<[usize; 80]>,
    pub communicator: Communicator,
    pub ranks: Ranks,
    /// We hold a reference to each of these modules.
    covered: [Cell<oca_coll_entry>; ENTRIES],
    covers_han: Cell<bool>,
    neighbors: OnceCell<Neighbors>,
}

struct Class(oca_class);

// SAFETY: nobody writes to it, since Open MPI never constructs an object of this class.
unsafe impl Sync for Class {}

static DESTRUCTORS: [Option<unsafe extern "C" fn(*mut c_void)>; 2] = [Some(destroy), None];
static CLASS: Class = Class(oca_class {
    name: c"mca_coll_cuda_fallback_module_t".as_ptr(),
    parent: null_mut(),
    constructor: null_mut(),
    destructor: null_mut(),
    initialized: 0,
    depth: 0,
    constructors: null_mut(),
    destructors: DESTRUCTORS.as_ptr().cast_mut().cast(),
    size: size_of::<Module>(),
});

pub fn body_of(module: *mut c_void) -> *mut oca_coll_module {
    module
        .wrapping_byte_add(internals().host.object_size)
        .cast()
}

/// Where a module keeps the function for that entry of the table.
pub fn function_of(module: *mut c_void, entry: usize) -> *mut *mut c_void {
    let index = if entry == OCA_REDUCE_LOCAL as usize {
        internals().coll_disable + 1
    } else {
        entry
    };
    let functions =
        body_of(module).wrapping_byte_add(std::mem::offset_of!(oca_coll_module, functions));
    functions.cast::<*mut c_void>().wrapping_add(index)
}

fn disable_of(module: *mut c_void) -> *mut oca_coll_enable_fn {
    function_of(module, 0)
        .wrapping_add(internals().coll_disable)
        .cast()
}

impl Module {
    /// Null if there is no memory.
    ///
    /// # Safety
    /// Open MPI is selecting the modules of this communicator.
    pub unsafe fn create(communicator: Communicator, enable: oca_coll_enable_fn) -> *mut c_void {
        // SAFETY: the memory is as large as what we write to it.
        unsafe {
            let module = libc::malloc(size_of::<Self>());
            if !module.is_null() {
                module.cast::<Self>().write(Self {
                    base: [0; _].into(),
                    communicator,
                    ranks: communicator.ranks(),
                    covered: [const { Cell::new(NO_ENTRY) }; _],
                    covers_han: Cell::new(false),
                    neighbors: OnceCell::new(),
                });
                write_header(module, &CLASS.0);
                (*body_of(module)).enable = enable;
                disable_of(module).write(Some(disable));
            }
            module
        }
    }

    /// Takes over each entry that the table has by now. Open MPI then copies our functions into
    /// the table (coll_base_comm_select.c, 4.1.6 and 5.0.10).
    ///
    /// # Safety
    /// Open MPI is enabling this module, and `functions` stand in for the table's.
    pub unsafe fn cover(&self, functions: &[*mut c_void; ENTRIES]) {
        // SAFETY: the table holds a reference to each module in it.
        unsafe {
            let table = self
                .communicator
                .table()
                .cast::<[oca_coll_entry; ENTRIES]>()
                .read();
            let is_han = |entry: &oca_coll_entry| {
                let name = if entry.module.is_null() {
                    null()
                } else {
                    (*class_of(entry.module)).name
                };
                !name.is_null() && CStr::from_ptr(name) == c"mca_coll_han_module_t"
            };
            self.covers_han.set(table.iter().any(is_han));
            for (index, entry) in table.into_iter().enumerate() {
                let is_needed = index != OCA_BARRIER as usize || self.covers_han.get();
                if is_needed
                    && !entry.function.is_null()
                    && !entry.module.is_null()
                    && !functions[index].is_null()
                {
                    retain(entry.module);
                    self.covered[index].set(entry);
                    function_of(self.base.get().cast(), index).write(functions[index]);
                }
            }
        }
    }

    /// Has `call` run the covered entry.
    ///
    /// coll/han steps aside by finding itself in the table, putting another module there, and
    /// calling the table again (coll_han.h, 4.1.6 and 5.0.10). So while it may run, the table is as
    /// it would be without us, and afterwards we cover whatever is in it.
    ///
    /// # Safety
    /// A collective is running on this communicator, through that entry.
    #[inline]
    pub unsafe fn call_covered(
        &self,
        index: usize,
        call: impl FnOnce(oca_coll_entry) -> c_int,
    ) -> c_int {
        let entry = self.covered[index].get();
        if index >= BLOCKING_ENTRIES || !self.covers_han.get() {
            return call(entry);
        }
        // SAFETY: MPI allows one blocking collective at a time on a communicator. Each reference
        // moves with its entry.
        unsafe {
            let (table, own) = (self.communicator.table(), self.base.get().cast::<c_void>());
            let ours: [_; BLOCKING_ENTRIES] = std::array::from_fn(|index| {
                let place = table.add(index);
                ((*place).module == own).then(|| place.replace(self.covered[index].get()))
            });
            let code = call(entry);
            for (index, entry) in ours.into_iter().enumerate() {
                if let Some(entry) = entry {
                    self.covered[index].set(table.add(index).replace(entry));
                }
            }
            code
        }
    }

    /// # Safety
    /// The communicator has a topology.
    pub unsafe fn neighbors(&self) -> Result<&Neighbors> {
        // SAFETY: the caller vouches for the communicator.
        self.neighbors
            .get_or_try_init(|| unsafe { Neighbors::of(self.communicator) })
    }
}

/// Open MPI disables and releases the module of each entry (coll_base_comm_unselect.c, 4.1.6 and
/// 5.0.10). At the first such call, we do the same for the entries that we cover.
unsafe extern "C" fn disable(module: *mut c_void, communicator: *mut c_void) -> c_int {
    // SAFETY: Open MPI passes our module, and we own a reference to each that it covers.
    unsafe {
        for entry in &(*module.cast::<Module>()).covered {
            let covered = entry.replace(NO_ENTRY).module;
            if !covered.is_null() {
                disable_of(covered)
                    .read()
                    .map(|disable| disable(covered, communicator));
                release(covered);
            }
        }
    }
    0
}

unsafe extern "C" fn destroy(module: *mut c_void) {
    // SAFETY: this was the last reference. A module that others covered whole was never disabled.
    unsafe {
        let covered = (*module.cast::<Module>())
            .covered
            .iter()
            .map(|entry| entry.get().module);
        covered
            .filter(|covered| !covered.is_null())
            .for_each(|covered| release(covered));
        module.cast::<Module>().drop_in_place();
    }
}

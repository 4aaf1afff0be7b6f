//! Lets btl/self copy into device memory, beside a native CUDA path of Open MPI 5.0.
//!
//! ob1 fetches a long host message from the rank itself with btl/self's get, which is a `memcpy`
//! (pml_ob1_recvreq.c and btl_self.c, 5.0.10). A receive cannot know that such a message is coming,
//! so without this every wildcard receive would have to be staged.

use crate::accelerator::move_bytes;
use crate::failure::to_mpi_code;
use crate::internals::internals;
use crate::memory::is_host_memory;
use facts::Quirk;
use ompi::abi::*;
use ompi::host::{component_name, symbol};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

static ORIGINAL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
static IS_WRAPPED: AtomicBool = AtomicBool::new(false);

pub fn copies_to_device() -> bool {
    IS_WRAPPED.load(Ordering::Relaxed)
}

/// Does nothing unless the module is as we know it, and reads from the sender's memory.
///
/// # Safety
/// The BTLs have started, and no other thread is in Open MPI.
pub unsafe fn wrap() -> Option<()> {
    IS_WRAPPED.store(false, Ordering::Relaxed);
    let host = Some(internals().host).filter(|host| host.has(Quirk::AcceleratorFramework))?;
    // There a small MPI_Bsend to oneself fails without a get, so those receives must be staged anyway.
    if host.has(Quirk::AcceleratorRefusesEmptyCopy) {
        return None;
    }
    // SAFETY: each item names a component and its module. Every module of 5.0 is longer than the
    // part that we read, and we write only to one that has just the functions that btl/self has.
    unsafe {
        let started =
            host.payloads::<oca_started_btl>(symbol(c"mca_btl_base_modules_initialized")?);
        let module = started
            .iter()
            .find(|btl| component_name(btl.component) == "self")?
            .module;
        let transfers = module.cast_mut().cast::<oca_btl_transfers_5>();
        let oca_btl_transfers_5 {
            head,
            before_get,
            get: original,
            ..
        } = transfers.read();
        // Of the functions before get, it lacks only the third, which registers a callback.
        let is_known = before_get
            .iter()
            .enumerate()
            .all(|(index, function)| function.is_null() == (index == 2));
        if !is_known || head.flags & OCA_BTL_FLAG_GET == 0 || !loader::is_writable_static(transfers)
        {
            return None;
        }
        // The module outlasts MPI, which a program with Sessions may start again.
        let original = original? as *mut c_void;
        if original != get as *mut c_void {
            ORIGINAL.store(original, Ordering::Relaxed);
        }
        (*transfers).get = Some(get);
    }
    IS_WRAPPED.store(true, Ordering::Relaxed);
    Some(())
}

unsafe extern "C" fn get(
    module: *mut c_void,
    endpoint: *mut c_void,
    to: *mut c_void,
    from: u64,
    to_handle: *mut c_void,
    from_handle: *mut c_void,
    mut bytes: usize,
    flags: c_int,
    order: c_int,
    callback: *mut c_void,
    context: *mut c_void,
    data: *mut c_void,
) -> c_int {
    // SAFETY: the arguments are Open MPI's. With nothing left to copy, the original only calls back.
    unsafe {
        if !is_host_memory(to as isize) {
            if to_mpi_code(|| move_bytes(to as isize, from as isize, bytes)) != 0 {
                return -1;
            }
            bytes = 0;
        }
        let original =
            std::mem::transmute::<*mut c_void, oca_btl_get_fn>(ORIGINAL.load(Ordering::Relaxed));
        original.map_or(-1, |original| {
            original(
                module,
                endpoint,
                to,
                from,
                to_handle,
                from_handle,
                bytes,
                flags,
                order,
                callback,
                context,
                data,
            )
        })
    }
}

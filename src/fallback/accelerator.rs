//! Gives Open MPI 5.0 a pointer test and copies, where it has selected accelerator/null.
//!
//! With them ompio and `MPIX_Query_cuda_support` know of device memory. accelerator/null's streams
//! and events stay: our copies have landed when they return.

use crate::failure::{Result, to_mpi_code};
use crate::memory::{allocation_at, copy_directly, is_host_memory};
use crate::staging::{Block, repack};
use ompi::abi::*;
use ompi::host::{component_name, symbol};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicPtr, Ordering};
use verdict::MemoryKind;

const SELECTED: &CStr = c"opal_accelerator_base_selected_component";

static IS_SUPPLIED: AtomicBool = AtomicBool::new(false);

/// The buffer of a call that is in the PML now, on any thread, and that is host memory.
static KNOWN_HOST: AtomicIsize = AtomicIsize::new(0);

/// While this lives, Open MPI's own test of the buffer costs no second driver query.
pub struct KnownHost(());

impl KnownHost {
    /// `block` is on the host, and stays there while the result lives.
    #[inline(always)]
    pub fn of(block: &Block) -> Option<Self> {
        if !IS_SUPPLIED.load(Ordering::Relaxed)
            || block.is_empty()
            || block.first_byte() != block.buffer
        {
            return None;
        }
        KNOWN_HOST.store(block.buffer, Ordering::Relaxed);
        Some(Self(()))
    }
}

impl Drop for KnownHost {
    #[inline(always)]
    fn drop(&mut self) {
        KNOWN_HOST.store(0, Ordering::Relaxed);
    }
}

/// The table and the component that Open MPI has selected.
pub struct NullAccelerator(*mut oca_accelerator, *mut oca_component);

impl NullAccelerator {
    /// `None` in 4.x, beside a real accelerator component, and where the table has another size.
    pub fn find() -> Option<Self> {
        let table = symbol::<oca_accelerator>(c"opal_accelerator")?;
        let selected = symbol::<oca_component>(SELECTED)?.as_ptr();
        let is_known = loader::symbol_size(table.cast()) == Some(size_of::<oca_accelerator>());
        // SAFETY: the symbol is a copy of the selected component.
        (is_known && unsafe { component_name(selected) } == "null")
            .then_some(Self(table.as_ptr(), selected))
    }

    /// Open MPI goes by the name: under `null`, it unpacks with the CPU (opal_datatype_unpack.c, 5.0.10).
    ///
    /// # Safety
    /// No other thread is in Open MPI. The BTLs have started, so that btl/smcuda stays out, and the
    /// PML has not been enabled, so that ob1 makes its streams (ompi/instance/instance.c, 5.0.10).
    pub unsafe fn replace(self) {
        IS_SUPPLIED.store(true, Ordering::Relaxed);
        // SAFETY: both are writable statics.
        unsafe {
            (*self.0).check_address = Some(check_address);
            (*self.0).copy_async = Some(copy_async);
            (*self.0).copy = Some(copy);
            (*self.0).move_ = Some(copy);
            rename(self.1, c"cuda");
        }
    }

    /// Leaves the table as good as accelerator/null's, and gives it that name again.
    ///
    /// # Safety
    /// No other thread is in Open MPI.
    pub unsafe fn put_back() {
        if IS_SUPPLIED.swap(false, Ordering::Relaxed)
            && let Some(selected) = symbol(SELECTED)
        {
            // SAFETY: it is the component that `replace` renamed.
            unsafe { rename(selected.as_ptr(), c"null") };
        }
    }
}

/// # Safety
/// The component is writable.
unsafe fn rename(component: *mut oca_component, name: &CStr) {
    // SAFETY: the array has room for either name of ours.
    unsafe {
        (&raw mut (*component).name)
            .cast::<c_char>()
            .copy_from(name.as_ptr(), name.count_bytes() + 1)
    };
}

/// accelerator/cuda's own test of a pointer, while ours stands before it.
static NATIVE_CHECK: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

/// Keeps pool and VMM memory from an accelerator/cuda that drops the thread's context when it meets
/// them (`accelerator_cuda.c`, 5.0.7). `MPI_Sendrecv_replace` and `MPI_Pack` have it test the
/// program's buffer before we can stage that.
pub fn shield_from_pools() -> Option<()> {
    let table = symbol::<oca_accelerator>(c"opal_accelerator")
        .filter(|table| loader::symbol_size(table.cast()) == Some(size_of::<oca_accelerator>()))?;
    // SAFETY: the table is a writable static of the size that we know, and start-up has one thread.
    let check = unsafe { &mut (*table.as_ptr()).check_address };
    let native = (*check)? as *mut c_void;
    if native != check_for_pools as *mut c_void {
        NATIVE_CHECK.store(native, Ordering::Release);
        *check = Some(check_for_pools);
    }
    Some(())
}

unsafe extern "C" fn check_for_pools(
    address: *const c_void,
    device: *mut c_int,
    flags: *mut u64,
) -> c_int {
    let mut memory = None;
    if !address.is_null() && !is_host_memory(address as isize) {
        to_mpi_code(|| allocation_at(address as isize).map(|found| memory = found));
    }
    // SAFETY: Open MPI passes two locals, and the stored function came from this place in the table.
    unsafe {
        if let Some(memory) =
            memory.filter(|memory| matches!(memory.kind, MemoryKind::Pool | MemoryKind::Vmm))
        {
            (*device, *flags) = (memory.device(), 0);
            return 1;
        }
        let native: unsafe extern "C" fn(*const c_void, *mut c_int, *mut u64) -> c_int =
            std::mem::transmute(NATIVE_CHECK.load(Ordering::Acquire));
        native(address, device, flags)
    }
}

/// 1 for device memory, 0 for host memory, and less for a failure.
unsafe extern "C" fn check_address(
    address: *const c_void,
    device: *mut c_int,
    flags: *mut u64,
) -> c_int {
    let address = address as isize;
    // SAFETY: Open MPI passes two locals, as accelerator/cuda expects too.
    unsafe { (*device, *flags) = (-1, 0) };
    if address == KNOWN_HOST.load(Ordering::Relaxed) {
        return 0;
    }
    // SAFETY: as above.
    unsafe { classify(address, device, flags) }
}

/// # Safety
/// `device` and `flags` are writable.
#[inline(never)]
unsafe fn classify(address: isize, device: *mut c_int, flags: *mut u64) -> c_int {
    let mut memory = None;
    let is_host = address == 0 || !IS_SUPPLIED.load(Ordering::Relaxed) || is_host_memory(address);
    let failed =
        !is_host && to_mpi_code(|| allocation_at(address).map(|found| memory = found)) != 0;
    let is_managed = memory.is_some_and(|memory| memory.kind == MemoryKind::Managed);
    // SAFETY: the caller vouches for both.
    unsafe {
        device.write(memory.map_or(-1, |memory| memory.device()));
        flags.write(if is_managed {
            OCA_ACCELERATOR_UNIFIED_MEMORY.into()
        } else {
            0
        });
    }
    // Managed memory worked under accelerator/null, as host memory, and stays so.
    if failed {
        -1
    } else {
        c_int::from(memory.is_some() && !is_managed)
    }
}

unsafe extern "C" fn copy(
    _: c_int,
    _: c_int,
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
    _: c_uint,
) -> c_int {
    // SAFETY: Open MPI vouches for both places.
    match to_mpi_code(|| unsafe { move_bytes(to as isize, from as isize, bytes) }) {
        0 => 0,
        _ => -1,
    }
}

unsafe extern "C" fn copy_async(
    to_device: c_int,
    from_device: c_int,
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
    _stream: *mut c_void,
    direction: c_uint,
) -> c_int {
    // SAFETY: as in `copy`.
    unsafe { copy(to_device, from_device, to, from, bytes, direction) }
}

/// # Safety
/// Both places are the caller's for that many bytes. They may overlap.
pub unsafe fn move_bytes(to: isize, from: isize, bytes: usize) -> Result {
    if bytes == 0 {
        return Ok(());
    }
    // SAFETY: the caller vouches for both places.
    unsafe {
        match allocation_at(to)?.or(allocation_at(from)?) {
            None => std::ptr::copy(from as *const u8, to as *mut u8, bytes),
            Some(near) if to.abs_diff(from) >= bytes => copy_directly(to, from, bytes, &near)?,
            Some(near) => repack(
                Block::of_bytes(from, bytes),
                Block::of_bytes(to, bytes),
                &near,
            )?,
        }
    }
    Ok(())
}

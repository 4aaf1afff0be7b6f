//! Staging buffers: pinned up to a limit, pageable past it, and used again.
//!
//! Each is a mapping of ours that the driver pins. Memory from `cuMemHostAlloc` would vanish with
//! its context, whereas ours then only becomes pageable.

use super::context::Context;
use super::pointer::{Allocation, driver};
use crate::failure::{Failure, Result};
use cuda::sys::{CU_MEMHOSTREGISTER_PORTABLE, CUresult};
use once_cell::sync::Lazy;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How much unused pageable memory is kept.
const MOST_IDLE_PAGEABLE: usize = 64 << 20;

/// A guard page splits a mapping in two, and Linux allows a process 65,530 by default.
const MOST_GUARDED: usize = 8192;

// SAFETY: the call has no preconditions.
pub(super) static PAGE: Lazy<usize> =
    Lazy::new(|| unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize);

static POOL: Mutex<Pool> = Mutex::new(Pool {
    idle_pinned: Shelf(BTreeMap::new()),
    idle_pageable: Shelf(BTreeMap::new()),
    pinned_limit: 0,
    pinned_bytes: 0,
    idle_pageable_bytes: 0,
    guarded: 0,
});

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn set_pinned_limit(bytes: usize) {
    pool().pinned_limit = bytes;
}

#[derive(Clone, Copy)]
struct Mapping {
    address: usize,
    bytes: usize,
    is_pinned: bool,
    /// ob1 writes the whole of a message that is too long for its receive (pml_ob1_recvreq.c,
    /// 4.1.6 and 5.0.10). A page that nobody may touch keeps that from the next buffer.
    is_guarded: bool,
}

/// Unused mappings by size.
struct Shelf(BTreeMap<usize, Vec<Mapping>>);

impl Shelf {
    fn take(&mut self, bytes: usize) -> Option<Mapping> {
        self.0.get_mut(&bytes)?.pop()
    }

    fn take_largest(&mut self) -> Option<Mapping> {
        self.0.values_mut().rev().find_map(Vec::pop)
    }

    fn put(&mut self, mapping: Mapping) {
        self.0.entry(mapping.bytes).or_default().push(mapping);
    }

    fn bytes(&self) -> usize {
        self.0
            .iter()
            .map(|(bytes, mappings)| bytes * mappings.len())
            .sum()
    }
}

struct Pool {
    idle_pinned: Shelf,
    idle_pageable: Shelf,
    pinned_limit: usize,
    /// In use or not.
    pinned_bytes: usize,
    idle_pageable_bytes: usize,
    guarded: usize,
}

impl Pool {
    fn map(&mut self, bytes: usize) -> Result<Mapping> {
        let is_guarded = self.guarded < MOST_GUARDED;
        let whole = bytes + if is_guarded { *PAGE } else { 0 };
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the kernel picks the address, and the guard page lies in the new mapping.
        unsafe {
            let address = libc::mmap(
                null_mut(),
                whole,
                libc::PROT_READ | libc::PROT_WRITE,
                flags,
                -1,
                0,
            );
            if address == libc::MAP_FAILED {
                return Err(Failure::NoMemory(bytes));
            }
            if is_guarded && libc::mprotect(address.byte_add(bytes), *PAGE, libc::PROT_NONE) != 0 {
                libc::munmap(address, whole);
                return Err(Failure::NoMemory(bytes));
            }
            self.guarded += usize::from(is_guarded);
            Ok(Mapping {
                address: address as usize,
                bytes,
                is_pinned: false,
                is_guarded,
            })
        }
    }

    fn unmap(&mut self, mapping: Mapping) {
        self.guarded -= usize::from(mapping.is_guarded);
        let whole = mapping.bytes + if mapping.is_guarded { *PAGE } else { 0 };
        // SAFETY: the mapping is ours, and nobody uses it.
        unsafe { libc::munmap(mapping.address as *mut c_void, whole) };
    }

    /// Pins the mapping if the limit allows, for which it may give up unused ones.
    fn try_to_pin(&mut self, mapping: &mut Mapping, near: &Allocation) -> Option<()> {
        let in_use = self.pinned_bytes - self.idle_pinned.bytes();
        if !mapping.is_guarded || in_use + mapping.bytes > self.pinned_limit {
            return None;
        }
        let _context = Context::enter(near).ok()?;
        while self.pinned_bytes + mapping.bytes > self.pinned_limit {
            let idle = self.idle_pinned.take_largest()?;
            // SAFETY: no copy is under way in an idle mapping.
            match unsafe { driver().cuMemHostUnregister(idle.address as *mut c_void) } {
                // Unmapping what is still pinned would send later copies to its old pages.
                Err(error) if !error.is(CUresult::CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED) => {
                    self.idle_pinned.put(idle);
                    return None;
                }
                _ => self.unmap(idle),
            }
            self.pinned_bytes -= idle.bytes;
        }
        let address = mapping.address as *mut c_void;
        // SAFETY: the mapping is ours, and stays until it is unregistered.
        unsafe {
            driver().cuMemHostRegister_v2(address, mapping.bytes, CU_MEMHOSTREGISTER_PORTABLE)
        }
        .ok()?;
        mapping.is_pinned = true;
        self.pinned_bytes += mapping.bytes;
        Some(())
    }

    fn keep_pageable(&mut self, mapping: Mapping) {
        if mapping.bytes > MOST_IDLE_PAGEABLE || !mapping.is_guarded {
            return self.unmap(mapping);
        }
        while self.idle_pageable_bytes + mapping.bytes > MOST_IDLE_PAGEABLE
            && let Some(idle) = self.idle_pageable.take_largest()
        {
            self.idle_pageable_bytes -= idle.bytes;
            self.unmap(idle);
        }
        self.idle_pageable_bytes += mapping.bytes;
        self.idle_pageable.put(mapping);
    }
}

/// Whole pages, in four steps to each doubling, so that messages of similar sizes share buffers.
fn rounded(bytes: usize) -> Result<usize> {
    let step = bytes
        .checked_next_power_of_two()
        .ok_or(Failure::NoMemory(bytes))?
        / 8;
    Ok(bytes.max(1).next_multiple_of(step.max(*PAGE)))
}

/// Host memory that begins at a page, and holds whatever its last user left.
pub struct HostBuffer {
    mapping: Mapping,
}

impl HostBuffer {
    /// `near` gives a context in which to pin it.
    pub fn new(bytes: usize, near: &Allocation) -> Result<Self> {
        let (bytes, mut pool) = (rounded(bytes)?, pool());
        let mapping = match pool.idle_pinned.take(bytes) {
            Some(pinned) => pinned,
            None => {
                let idle = pool.idle_pageable.take(bytes);
                pool.idle_pageable_bytes -= idle.map_or(0, |idle| idle.bytes);
                let mut mapping = idle.map_or_else(|| pool.map(bytes), Ok)?;
                pool.try_to_pin(&mut mapping, near);
                mapping
            }
        };
        Ok(Self { mapping })
    }

    pub fn address(&self) -> isize {
        self.mapping.address as isize
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        match self.mapping.is_pinned {
            true => pool().idle_pinned.put(self.mapping),
            false => pool().keep_pageable(self.mapping),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_rounded_up_by_at_most_a_quarter_or_a_page() {
        for bytes in [
            0,
            1,
            4097,
            65536,
            65537,
            1_000_000,
            4 << 20,
            (4 << 20) + 1,
            5 << 32,
        ] {
            let size = rounded(bytes).unwrap();
            assert!(size >= bytes && size.is_multiple_of(*PAGE), "{bytes}");
            assert!(size - bytes <= (bytes / 4).max(*PAGE), "{bytes}");
        }
        assert_eq!(rounded(usize::MAX), Err(Failure::NoMemory(usize::MAX)));
    }
}

//! A communicator's ranks and its table of collectives.
//!
//! MPI's own functions would not do: they abort inside `MPI_Init` and `MPI_Finalize`, where
//! Open MPI runs collectives too.

use super::confirm::{internals, needed};
use ompi::abi::*;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};

/// Where a communicator points to its local group. The remote one follows.
static GROUPS: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Communicator(pub *mut c_void);

#[derive(Clone, Copy, Debug)]
pub struct Ranks {
    pub own: c_int,
    pub local: usize,
    /// The same as `local`, except in an inter-communicator.
    pub remote: usize,
    pub is_inter: bool,
}

impl Communicator {
    /// Finds the groups in `MPI_COMM_NULL`, where both are `MPI_GROUP_NULL`
    /// (ompi/communicator/comm_init.c, 4.1.6 and 5.0.10). Their place moves within a series.
    /// It fails until Open MPI has set up its predefined communicators.
    pub fn confirm_groups() -> Result<(), String> {
        let null_group = needed::<c_void>(c"ompi_mpi_group_null")?;
        let null = needed::<*mut c_void>(c"ompi_mpi_comm_null")?;
        // SAFETY: both are statics of at least these sizes.
        let (words, group) = unsafe {
            (
                std::slice::from_raw_parts(null, internals().communicator_size / 8),
                group(null_group),
            )
        };
        let found = words.windows(2).position(|pair| pair == [null_group; 2]);
        let index = found
            .filter(|_| (group.size, group.rank) == (0, OCA_MPI_PROC_NULL))
            .ok_or("a communicator has an unknown layout")?;
        GROUPS.store(index * 8, Ordering::Relaxed);
        Ok(())
    }

    /// # Safety
    /// The communicator is live, and [`Self::confirm_groups`] has succeeded.
    pub unsafe fn ranks(self) -> Ranks {
        // SAFETY: a communicator has its groups before it is used, and holds references to them.
        unsafe {
            let [local, remote] = self
                .0
                .byte_add(GROUPS.load(Ordering::Relaxed))
                .cast::<[*mut c_void; 2]>()
                .read();
            Ranks {
                own: group(local).rank,
                local: group(local).size as usize,
                remote: group(remote).size as usize,
                is_inter: local != remote,
            }
        }
    }

    /// Null until the communicator's coll modules are selected.
    ///
    /// # Safety
    /// The communicator is live.
    pub unsafe fn table(self) -> *mut oca_coll_entry {
        // SAFETY: the offset lies inside a communicator.
        unsafe {
            self.0
                .byte_add(internals().coll_table)
                .cast::<*mut oca_coll_entry>()
                .read()
        }
    }
}

/// # Safety
/// The group is live.
unsafe fn group(group: *mut c_void) -> oca_group {
    // SAFETY: the caller vouches for the group.
    unsafe {
        group
            .byte_add(internals().host.object_size)
            .cast::<oca_group>()
            .read()
    }
}

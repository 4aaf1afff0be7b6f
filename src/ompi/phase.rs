//! Tokens that prove how far Open MPI's start-up has come.
//!
//! The function that Open MPI calls knows the phase. It makes a token and lends it out, and what
//! is valid only in that phase asks for the token. No token can be copied or sent to another thread.
//! The order of the phases is that of ompi/runtime/ompi_mpi_init.c (4.1.6) and
//! ompi/instance/instance.c (5.0.10).

use crate::abi::*;
use crate::host::{Host, function, read};
use facts::{Job, Series};
use loader::text;
use std::marker::PhantomData;
use std::ops::Deref;

/// The runtime (PMIx, process names and MCA variables) is up, as it is by the time the BTLs open.
pub struct Runtime {
    host: &'static Host,
    on_this_thread: PhantomData<*const ()>,
}

impl Runtime {
    /// `None` in an Open MPI that we do not know.
    ///
    /// # Safety
    /// The runtime is up, and no other thread starts or ends MPI, until the token is dropped.
    pub unsafe fn new() -> Option<Self> {
        Some(Self {
            host: Host::get()?,
            on_this_thread: PhantomData,
        })
    }

    /// Follows `opal_proc_t` in opal/util/proc.h (4.0.7 to 5.0.10).
    pub fn process_name(&self) -> Option<oca_process_name> {
        // SAFETY: the function always returns a process, which is a list item with the name first.
        unsafe {
            let process = function::<oca_local_proc_fn>(c"opal_proc_local_get")?();
            Some(
                process
                    .byte_add(self.item_size)
                    .cast::<oca_process_name>()
                    .read(),
            )
        }
    }

    /// Follows `opal_process_info_t` in opal/util/proc.h (4.0.7 to 5.0.10).
    pub fn job(&self) -> Option<Job> {
        // SAFETY: the types are those of this series; the host name lives as long as the runtime.
        unsafe {
            let (node, local_peers, local_rank) = if self.series < Series::V5_0 {
                let info = read::<oca_process_info_4>(c"opal_process_info")?;
                (
                    info.node,
                    info.local_peers.max(0) as u32,
                    info.local_rank.max(0) as u32,
                )
            } else {
                let info = read::<oca_process_info_5>(c"opal_process_info")?;
                (info.node, info.local_peers, info.local_rank.into())
            };
            let size = function::<oca_world_size_fn>(c"ompi_proc_world_size")?().max(1) as u32;
            // A singleton of 5.0 counts itself as its own peer.
            let local_size = local_peers.saturating_add(1).min(size);
            Some(Job {
                host: text(node),
                rank: self.process_name()?.rank,
                size,
                // A lone process may have been given no local rank.
                local_rank: if local_size == 1 { 0 } else { local_rank },
                local_size,
                thread_multiple: read::<u8>(c"ompi_mpi_thread_multiple")? != 0,
            })
        }
    }
}

impl Deref for Runtime {
    type Target = Host;

    fn deref(&self) -> &Host {
        self.host
    }
}

/// What a rank sends now still reaches the others in the modex.
pub struct BeforeModex(Runtime);

impl BeforeModex {
    /// # Safety
    /// Open MPI does not call `PMIx_Commit` until the token is dropped.
    pub unsafe fn new(runtime: Runtime) -> Self {
        Self(runtime)
    }
}

impl Deref for BeforeModex {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        &self.0
    }
}

/// Start-up is past the modex, so other ranks' values may be asked for.
pub struct AfterModex(Runtime);

impl AfterModex {
    /// # Safety
    /// Open MPI has committed its values and entered the fence.
    pub unsafe fn new(runtime: Runtime) -> Self {
        Self(runtime)
    }
}

impl Deref for AfterModex {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        &self.0
    }
}

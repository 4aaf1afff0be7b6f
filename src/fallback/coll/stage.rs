//! Runs one collective, on mirrors if it must.

use super::buffers::{Buffer, Handle, is_in_place};
use super::module::Module;
use crate::failure::{Result, checked, to_mpi_code};
use crate::memory::Allocation;
use crate::policy::{self, Caller};
use crate::request::{self, Transfer, Work};
use crate::staging::Block;
use ompi::abi::oca_coll_entry;
use std::cell::Cell;
use std::ffi::c_int;
use verdict::calls::{Arguments, Call, Form, Layout, Peer};

thread_local! {
    /// Collectives call each other, with the program's buffers.
    static CALLER: Cell<Caller> = const { Cell::new(Caller::Program) };
}

/// Stand in for a send and a receive buffer without data. libnbc takes equal addresses for `MPI_IN_PLACE`.
static NO_DATA: [u64; 2] = [0; 2];

pub struct Collective<'a> {
    pub module: &'a Module,
    /// Its place in the communicator's table.
    pub index: usize,
    pub call: Call,
    /// Null for a blocking call.
    pub request: *mut Handle,
    /// Calls an entry with these send and receive buffers, and this place for its request.
    pub forward: &'a dyn Fn(oca_coll_entry, [Handle; 2], *mut Handle) -> c_int,
}

impl<'a> Collective<'a> {
    /// # Safety
    /// Open MPI is making this call, and `describe` gives its send and receive buffers.
    pub unsafe fn run(&self, describe: &dyn Fn() -> Result<[Buffer<'a>; 2]>) -> c_int {
        // SAFETY: the caller vouches for the call.
        to_mpi_code(|| unsafe {
            let mut buffers = describe()?;
            for (buffer, stand_in) in buffers.iter_mut().zip(&NO_DATA) {
                if !is_in_place(buffer.address)
                    && buffer.first().is_none()
                    && policy::hides_unused(buffer.address as isize)
                {
                    buffer.address = std::ptr::from_ref(stand_in) as Handle;
                }
            }
            let addresses = buffers.map(|buffer| buffer.address);
            if buffers.iter().all(Buffer::is_plainly_on_host) {
                return checked(self.forward(addresses, self.request));
            }
            let found = [buffers[0].device_memory()?, buffers[1].device_memory()?];
            let caller = CALLER.get();
            if self.must_stage(&buffers, &found, caller) {
                return self.stage(&buffers, &found);
            }
            CALLER.set(Caller::Collective);
            let code = self.forward(addresses, self.request);
            CALLER.set(caller);
            checked(code)
        })
    }

    /// # Safety
    /// As for [`Self::run`], and the buffers are the call's or mirrors of them.
    unsafe fn forward(&self, buffers: [Handle; 2], request: *mut Handle) -> c_int {
        // SAFETY: the caller vouches for the call.
        unsafe {
            self.module
                .call_covered(self.index, |entry| (self.forward)(entry, buffers, request))
        }
    }

    fn must_stage(
        &self,
        buffers: &[Buffer; 2],
        found: &[Option<Allocation>; 2],
        caller: Caller,
    ) -> bool {
        let memory = [0, 1].map(|side| {
            found[side]
                .as_ref()
                .filter(|_| buffers[side].is_significant())
        });
        if memory == [None; 2] {
            return false;
        }
        let firsts = buffers.map(|buffer| buffer.first().filter(|_| buffer.is_significant()));
        // A rank that only sends or only receives cannot see the other side.
        let place = |side: usize| {
            policy::place(
                memory[if firsts[side].is_some() {
                    side
                } else {
                    1 - side
                }],
            )
        };
        let mut layout = Layout {
            packed: matches!(firsts, [Some(send), Some(receive)]
                if send.datatype.is_mpi_packed() != receive.datatype.is_mpi_packed()),
            ..Layout::default()
        };
        for (buffer, memory) in buffers.iter().zip(memory) {
            for of_block in memory.into_iter().flat_map(|found| buffer.layouts(*found)) {
                layout.strided |= of_block.strided;
                layout.padded |= of_block.padded;
                layout.offset |= of_block.offset;
                layout.absolute |= of_block.absolute;
            }
        }
        let ranks = self.module.ranks;
        let arguments = Arguments {
            source: place(0),
            target: place(1),
            layout,
            peer: match (ranks.is_inter, ranks.local) {
                (true, _) => Peer::RemoteGroup,
                (false, 1) => Peer::Own,
                (false, _) => Peer::Other,
            },
            in_place: buffers.iter().any(|buffer| is_in_place(buffer.address)),
            bytes: firsts.iter().flatten().map(Block::bytes).max().unwrap_or(0),
            ..Arguments::default()
        };
        policy::must_stage(self.call, &arguments, memory, caller)
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn stage(&self, buffers: &[Buffer; 2], found: &[Option<Allocation>; 2]) -> Result {
        let mirror = |side: usize| {
            found[side]
                .map(|near| buffers[side].mirror(&near))
                .transpose()
        };
        let transfer = Transfer {
            work: Work::Collective,
            stand_ins: [mirror(0)?, mirror(1)?],
            renew: None,
        };
        let addresses = [0, 1].map(|side| {
            let stand_in = transfer.stand_ins[side].as_ref();
            stand_in.map_or(buffers[side].address, |mirror| mirror.argument as Handle)
        });
        // SAFETY: each mirror has the layout of the buffer that it stands in for.
        unsafe {
            if self.call.form == Form::Blocking {
                transfer.begin()?;
                return transfer.end(self.forward(addresses, self.request), std::ptr::null());
            }
            let (is_persistent, communicator) =
                (self.call.form == Form::Persistent, self.module.communicator);
            request::post(
                transfer,
                is_persistent,
                Some(communicator),
                self.request,
                |inner| self.forward(addresses, inner),
            )
        }
    }
}

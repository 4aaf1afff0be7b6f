//! What each family of collectives does with its send and receive buffers, as MPI defines it.
//!
//! An argument that has no meaning on this rank may hold anything, so its buffer gets no blocks.

use super::buffers::Blocks::{self, All, AllBut, MovedToFront, Only};
use super::buffers::{Buffer, Division, Handle, is_in_place};
use super::neighbors::Neighbors;
use crate::internals::Ranks;
use ompi::abi::OCA_MPI_ROOT;
use std::ffi::c_int;

/// The send and receive buffers of one call, with this rank's place in the communicator.
pub struct Roles {
    ranks: Ranks,
    addresses: [Handle; 2],
    divisions: [Division; 2],
}

type Buffers<'a> = [Buffer<'a>; 2];

impl Roles {
    /// # Safety
    /// These are the arguments of a call that is under way, and the method used is that call's.
    pub unsafe fn new(ranks: Ranks, addresses: [Handle; 2], divisions: [Division; 2]) -> Self {
        Self {
            ranks,
            addresses,
            divisions,
        }
    }

    fn side<'a>(&self, side: usize, blocks: usize) -> Buffer<'a> {
        // SAFETY: each method gives a side only the blocks that MPI says it has.
        unsafe { Buffer::new(self.addresses[side], self.divisions[side], blocks) }
    }

    fn sends<'a>(&self, blocks: usize) -> Buffer<'a> {
        self.side(0, blocks).read(All)
    }

    fn receives<'a>(&self, blocks: usize) -> Buffer<'a> {
        self.side(1, blocks).written(All)
    }

    /// What an in-place call reads from its receive buffer.
    fn if_in_place(&self, blocks: Blocks) -> Blocks {
        if is_in_place(self.addresses[0]) {
            blocks
        } else {
            Blocks::None
        }
    }

    /// The blocks that come from other ranks where the own one is in place, and else all.
    fn arriving(&self) -> Blocks {
        if is_in_place(self.addresses[0]) {
            AllBut(self.ranks.own)
        } else {
            All
        }
    }

    fn is_root(&self, root: c_int) -> bool {
        root == if self.ranks.is_inter {
            OCA_MPI_ROOT
        } else {
            self.ranks.own
        }
    }

    /// The root has a block for each rank.
    fn at_root(&self, root: c_int) -> usize {
        if self.is_root(root) {
            self.ranks.remote
        } else {
            0
        }
    }

    /// Every rank has one, but those of the root's group in an inter-communicator.
    fn at_each(root: c_int) -> usize {
        usize::from(root >= 0)
    }

    /// The one buffer counts as the receive buffer.
    pub fn bcast<'a>(&self, root: c_int) -> Buffers<'a> {
        let buffer = match self.is_root(root) {
            true => self.side(1, 1).read(All),
            false => self.receives(Self::at_each(root)),
        };
        [self.sends(0), buffer]
    }

    pub fn gather<'a>(&self, root: c_int) -> Buffers<'a> {
        [
            self.sends(Self::at_each(root)),
            self.side(1, self.at_root(root)).written(self.arriving()),
        ]
    }

    pub fn scatter<'a>(&self, root: c_int) -> Buffers<'a> {
        [
            self.sends(self.at_root(root)),
            self.receives(Self::at_each(root)),
        ]
    }

    pub fn allgather<'a>(&self) -> Buffers<'a> {
        let own = self.if_in_place(Only(self.ranks.own));
        [
            self.sends(1),
            self.side(1, self.ranks.remote)
                .read(own)
                .written(self.arriving()),
        ]
    }

    pub fn alltoall<'a>(&self) -> Buffers<'a> {
        [
            self.sends(self.ranks.remote),
            self.receives(self.ranks.remote).read(self.if_in_place(All)),
        ]
    }

    /// Also `MPI_Scan`.
    pub fn allreduce<'a>(&self) -> Buffers<'a> {
        [self.sends(1), self.receives(1).read(self.if_in_place(All))]
    }

    pub fn exscan<'a>(&self) -> Buffers<'a> {
        let [send, receive] = self.allreduce();
        [
            send,
            receive.written(if self.ranks.own == 0 {
                Blocks::None
            } else {
                All
            }),
        ]
    }

    pub fn reduce<'a>(&self, root: c_int) -> Buffers<'a> {
        let receive = match self.is_root(root) {
            true => self.allreduce()[1],
            // It has no meaning here, but coll/cuda and coll/han may use it all the same.
            false => self.side(1, Self::at_each(root)),
        };
        [self.sends(Self::at_each(root)), receive]
    }

    /// Both divisions are that of the input, which has a block for each rank of the own group.
    pub fn reduce_scatter<'a>(&self) -> Buffers<'a> {
        let result = MovedToFront(self.ranks.own);
        let receive = self
            .side(1, self.ranks.local)
            .read(self.if_in_place(All))
            .written(result);
        let is_in_place = is_in_place(self.addresses[0]);
        [
            self.sends(self.ranks.local),
            receive.reaching(if is_in_place { All } else { result }),
        ]
    }

    pub fn reduce_local<'a>(&self) -> Buffers<'a> {
        [self.sends(1), self.receives(1).read(All)]
    }

    pub fn neighbor_allgather<'a>(&self, neighbors: &'a Neighbors) -> Buffers<'a> {
        let sends = neighbors.destinations.contains(&true);
        [
            self.sends(sends.into()),
            self.neighbor_alltoall(neighbors)[1],
        ]
    }

    pub fn neighbor_alltoall<'a>(&self, neighbors: &'a Neighbors) -> Buffers<'a> {
        let Neighbors {
            sources,
            destinations,
        } = neighbors;
        [
            self.sends(destinations.len()).among(destinations),
            self.receives(sources.len()).among(sources),
        ]
    }
}

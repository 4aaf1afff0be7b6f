//! Who takes part in a check.

use std::cell::OnceCell;
use std::ffi::c_int;

use anyhow::Result;
use verdict::calls::Peer;

use crate::protocol::checks::Check;
use crate::rank::mpi::{Comm, Mpi};

const PROC_NULL: c_int = -2;
const ROOT: c_int = -4;

pub struct Group {
    pub comm: Comm,
    /// The world rank of each rank that this one can name in `comm`, or of its one neighbour.
    pub members: Vec<c_int>,
    /// This rank's place among the `members` of the others.
    pub index: usize,
    /// The ranks in `comm` that it sends to and receives from, round a ring.
    pub next: c_int,
    pub previous: c_int,
    is_inter: bool,
}

/// The root of a collective, as one rank sees it.
pub struct Root {
    pub argument: c_int,
    /// Its world rank.
    pub owner: c_int,
    pub is_here: bool,
    /// Whether this rank has a block of its own to give or to get.
    pub has_block: bool,
}

impl Group {
    fn ring(comm: Comm, members: Vec<c_int>, index: c_int) -> Self {
        let size = members.len() as c_int;
        let (next, previous) = ((index + 1) % size, (index + size - 1) % size);
        Self {
            comm,
            members,
            index: index as usize,
            next,
            previous,
            is_inter: false,
        }
    }

    /// The world rank of [`Self::previous`].
    pub fn sender(&self) -> c_int {
        self.members[self.previous as usize]
    }

    /// Algorithms treat rank 0 specially, so it is the root only if `first`. Of an
    /// inter-communicator, the root is world rank 0.
    pub fn root(&self, world_rank: c_int, first: bool) -> Root {
        let place = if first { 0 } else { self.members.len() - 1 };
        let (argument, owner) = match world_rank {
            _ if !self.is_inter => (place as c_int, self.members[place]),
            0 => (ROOT, 0),
            rank if rank % 2 == 0 => (PROC_NULL, 0),
            _ => (0, 0),
        };
        Root {
            argument,
            owner,
            is_here: owner == world_rank,
            has_block: argument >= 0,
        }
    }
}

/// Each communicator is made when first needed, which is in a control.
#[derive(Default)]
pub struct Groups {
    /// By peer, and by whether it has a topology.
    made: [[OnceCell<Option<Group>>; 2]; 3],
}

impl Groups {
    /// `None` on a rank that has no part in `check`.
    pub fn get(&self, mpi: &Mpi, check: &Check) -> Result<Option<&Group>> {
        let slot = &self.made[check.peer as usize][usize::from(check.has_neighbours())];
        if let Some(group) = slot.get() {
            return Ok(group.as_ref());
        }
        let mut group = match check.peer {
            Peer::Other => Some(Group::ring(mpi.world, (0..mpi.size).collect(), mpi.rank)),
            Peer::Own => Some(Group::ring(mpi.alone, vec![mpi.rank], 0)),
            Peer::RemoteGroup => mpi.even_and_odd()?.map(|comm| {
                let remote = (0..mpi.size / 2).map(|pair| 2 * pair + 1 - mpi.rank % 2);
                Group {
                    is_inter: true,
                    ..Group::ring(comm, remote.collect(), mpi.rank / 2)
                }
            }),
        };
        if let Some(ring) = group.as_ref().filter(|_| check.has_neighbours()) {
            let graph = mpi.graph(ring.comm, ring.previous, ring.next)?;
            group = Some(Group::ring(graph, vec![ring.sender()], 0));
        }
        Ok(slot.get_or_init(|| group).as_ref())
    }
}

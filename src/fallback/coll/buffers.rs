//! Which parts of a buffer a collective reads and writes on this rank.

use crate::failure::Result;
use crate::internals::Datatype;
use crate::memory::Allocation;
use crate::staging::{Block, StandIn};
use ompi::abi::OCA_MPI_IN_PLACE;
use std::ffi::{c_int, c_void};
use verdict::calls::Layout;

pub type Handle = *mut c_void;

#[derive(Clone, Copy)]
pub enum Displacements {
    Ints(*const c_int),
    Addresses(*const isize),
}

/// How a buffer is divided among the ranks, in the arguments of the call.
#[derive(Clone, Copy)]
pub enum Division {
    /// A count and a datatype.
    Even(c_int, Handle),
    /// Counts, displacements in elements, and a datatype.
    Varying(*const c_int, *const c_int, Handle),
    /// Counts of blocks that follow each other, and a datatype.
    Consecutive(*const c_int, Handle),
    /// Counts, displacements in bytes, and datatypes.
    Typed(*const c_int, Displacements, *const Handle),
}

/// Some of a buffer's blocks.
#[derive(Clone, Copy, PartialEq)]
pub enum Blocks {
    None,
    All,
    Only(c_int),
    AllBut(c_int),
    /// That block's count of elements, but at the start of the buffer.
    MovedToFront(c_int),
}

/// The send or receive buffer of a call.
#[derive(Clone, Copy)]
pub struct Buffer<'a> {
    pub address: Handle,
    division: Division,
    blocks: usize,
    /// For each block, false where its neighbor is `MPI_PROC_NULL`. Empty for all true.
    present: &'a [bool],
    /// What the buffer has room for, which covers the next two.
    reach: Blocks,
    read: Blocks,
    written: Blocks,
}

pub fn is_in_place(address: Handle) -> bool {
    address.addr() == OCA_MPI_IN_PLACE as usize
}

impl<'a> Buffer<'a> {
    /// A buffer of which the call reads and writes nothing.
    ///
    /// # Safety
    /// Unless `blocks` is 0 or the address is `MPI_IN_PLACE`, the division holds valid arguments
    /// for that many blocks, for as long as the result is used.
    pub unsafe fn new(address: Handle, division: Division, blocks: usize) -> Self {
        let blocks = if is_in_place(address) { 0 } else { blocks };
        Self {
            address,
            division,
            blocks,
            present: &[],
            reach: Blocks::All,
            read: Blocks::None,
            written: Blocks::None,
        }
    }

    pub fn reaching(self, reach: Blocks) -> Self {
        Self { reach, ..self }
    }

    pub fn read(self, read: Blocks) -> Self {
        Self { read, ..self }
    }

    pub fn written(self, written: Blocks) -> Self {
        Self { written, ..self }
    }

    pub fn among(self, present: &'a [bool]) -> Self {
        Self { present, ..self }
    }

    /// Whether MPI gives the buffer a meaning on this rank.
    pub fn is_significant(&self) -> bool {
        self.blocks > 0 && (self.read, self.written) != (Blocks::None, Blocks::None)
    }

    fn has_several_elements(&self) -> bool {
        self.blocks > 1 || self.first().is_some_and(|block| block.count > 1)
    }

    /// The blocks that hold data, with their numbers.
    fn numbered(&self) -> impl Iterator<Item = (c_int, Block)> {
        let mut elements_before = 0;
        let block = move |index: usize| {
            // SAFETY: `new` was promised these arrays. An empty block's datatype may be null, and
            // is not read.
            unsafe {
                let (count, datatype) = match self.division {
                    Division::Even(count, datatype) => (count, datatype),
                    Division::Varying(counts, _, datatype)
                    | Division::Consecutive(counts, datatype) => (*counts.add(index), datatype),
                    Division::Typed(counts, _, datatypes) => {
                        (*counts.add(index), *datatypes.add(index))
                    }
                };
                let mut block =
                    Block::new(self.address, count.max(0) as usize, Datatype::new(datatype));
                let start = elements_before;
                elements_before += block.count as isize;
                if block.is_empty() || self.present.get(index) == Some(&false) {
                    return None;
                }
                block.displacement = match self.division {
                    Division::Even(..) | Division::Consecutive(..) => {
                        start * block.datatype.extent()
                    }
                    Division::Varying(_, starts, _) => {
                        *starts.add(index) as isize * block.datatype.extent()
                    }
                    Division::Typed(_, Displacements::Ints(starts), _) => {
                        *starts.add(index) as isize
                    }
                    Division::Typed(_, Displacements::Addresses(starts), _) => *starts.add(index),
                };
                Some((index as c_int, block))
            }
        };
        (0..self.blocks).filter_map(block)
    }

    pub fn first(&self) -> Option<Block> {
        self.chosen(self.reach).next()
    }

    /// The blocks that tell where and how the data lies: the first, unless each has its own datatype.
    fn samples(&self) -> impl Iterator<Item = Block> {
        let count = if matches!(self.division, Division::Typed(..)) {
            self.blocks
        } else {
            1
        };
        self.chosen(self.reach).take(count)
    }

    /// How each sample lies that has data on the device. `found` is [`Self::device_memory`].
    pub fn layouts(&self, found: Allocation) -> impl Iterator<Item = Layout> {
        let has_several_elements = self.has_several_elements();
        self.samples().filter_map(move |block| {
            if !matches!(self.division, Division::Typed(..)) {
                return Some(block.layout(Some(&found), has_several_elements));
            }
            // Open MPI adds such a displacement to the buffer before it looks at the address, so
            // each block may lie anywhere (coll_basic_neighbor_alltoallw.c, 4.1.6 and 5.0.10).
            let block = Block {
                buffer: block.buffer.wrapping_add(block.displacement),
                displacement: 0,
                ..block
            };
            let memory = block.device_memory().unwrap_or(Some(found))?;
            Some(block.layout(Some(&memory), has_several_elements))
        })
    }

    pub fn is_plainly_on_host(&self) -> bool {
        self.samples().all(|block| block.is_plainly_on_host())
    }

    /// An allocation that holds some of the data, if any does.
    pub fn device_memory(&self) -> Result<Option<Allocation>> {
        self.samples()
            .find_map(|block| block.device_memory().transpose())
            .transpose()
    }

    fn chosen(&self, blocks: Blocks) -> impl Iterator<Item = Block> {
        self.numbered()
            .filter_map(move |(index, block)| match blocks {
                Blocks::None => None,
                Blocks::All => Some(block),
                Blocks::Only(rank) => (index == rank).then_some(block),
                Blocks::AllBut(rank) => (index != rank).then_some(block),
                Blocks::MovedToFront(rank) => (index == rank).then_some(Block {
                    displacement: 0,
                    ..block
                }),
            })
    }

    /// Those blocks, joined where one continues another.
    fn joined(&self, blocks: Blocks) -> Vec<Block> {
        let mut joined: Vec<Block> = Vec::new();
        for block in self.chosen(blocks) {
            match joined.last_mut() {
                Some(last)
                    if last.datatype == block.datatype
                        && last.displacement + last.count as isize * last.datatype.extent()
                            == block.displacement =>
                {
                    last.count += block.count
                }
                _ => joined.push(block),
            }
        }
        joined
    }

    pub fn mirror(&self, near: &Allocation) -> Result<StandIn> {
        let [all, read, written] =
            [self.reach, self.read, self.written].map(|blocks| self.joined(blocks));
        StandIn::mirror(&all, &read, &written, near)
    }
}

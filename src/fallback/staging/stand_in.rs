//! The host buffer that Open MPI gets in the place of the user's.

use super::block::Block;
use super::locate::Locator;
use crate::counters;
use crate::failure::Result;
use crate::memory::{Allocation, Direction, HostBuffer, Located, SparseBuffer, copy};

/// A mirror keeps the alignment of the user's buffer up to this, for vector instructions.
const ALIGNMENT: isize = 64;
/// A longer span is not worth pinning unless data fills this share of it.
const LONGEST_SPARSE_SPAN_TO_PIN: usize = 16 << 20;
const SMALLEST_SHARE_TO_PIN: usize = 4;

enum Memory {
    Pooled(HostBuffer),
    Sparse(SparseBuffer),
}

/// It refers to no datatype and to no array of counts, which the program may free meanwhile.
pub struct StandIn {
    _memory: Memory,
    /// The address from which the runs count their staged places.
    start: isize,
    /// What to pass to Open MPI as the buffer argument.
    pub argument: isize,
    read: Vec<Located>,
    written: Vec<Located>,
}

fn locate(
    blocks: impl IntoIterator<Item = Block>,
    near: &Allocation,
    mirror_origin: Option<isize>,
) -> Result<Vec<Located>> {
    let mut locator = Locator::knowing(*near);
    for block in blocks {
        block.try_each_run(|run| {
            locator.add(mirror_origin.map_or(run, |origin| run.mirrored(origin)))
        })?;
    }
    Ok(locator.located)
}

/// # Safety
/// As for [`copy`].
unsafe fn copy_and_count(runs: &[Located], staging: isize, direction: Direction) -> Result {
    // SAFETY: the caller vouches for the pieces.
    unsafe { copy(runs, staging, direction) }?;
    let on_device = runs.iter().filter(|located| located.allocation.is_some());
    counters::add_bytes(on_device.map(|located| located.run.bytes()).sum());
    Ok(())
}

impl StandIn {
    /// The bytes of a message without its gaps, as they travel.
    pub fn packed(block: Block, near: &Allocation, direction: Direction) -> Result<Self> {
        let runs = locate([block], near, None)?;
        let buffer = HostBuffer::new(block.bytes(), near)?;
        let (read, written) = match direction {
            Direction::FromUser => (runs, Vec::new()),
            Direction::ToUser => (Vec::new(), runs),
        };
        Ok(Self {
            argument: buffer.address(),
            start: buffer.address(),
            _memory: Memory::Pooled(buffer),
            read,
            written,
        })
    }

    /// A buffer with the layout of the user's, so that a collective keeps its counts and datatypes,
    /// and with them the algorithm that the other ranks run. `all` is not empty, and covers the others.
    pub fn mirror(
        all: &[Block],
        read: &[Block],
        written: &[Block],
        near: &Allocation,
    ) -> Result<Self> {
        let lowest = all
            .iter()
            .map(|block| block.span().start)
            .min()
            .unwrap_or(0);
        // A user's operation may copy a whole struct, with the padding at its end.
        let padding = |block: &Block| {
            (block.datatype.extent() - block.datatype.true_extent()).clamp(0, ALIGNMENT)
        };
        let end = all
            .iter()
            .map(|block| block.span().end + padding(block))
            .max()
            .unwrap_or(0);
        let origin = lowest - lowest.rem_euclid(ALIGNMENT);
        let (span, bytes) = (
            (end - origin) as usize,
            all.iter().map(Block::bytes).sum::<usize>(),
        );
        let memory = if span
            <= LONGEST_SPARSE_SPAN_TO_PIN.max(bytes.saturating_mul(SMALLEST_SHARE_TO_PIN))
        {
            Memory::Pooled(HostBuffer::new(span, near)?)
        } else {
            let runs = locate(all.iter().copied(), near, None)?;
            let spans = runs.iter().map(|located| located.run.span());
            Memory::Sparse(SparseBuffer::new(
                spans.map(|span| span.start..span.end + ALIGNMENT).collect(),
            )?)
        };
        let start = match &memory {
            Memory::Pooled(buffer) => buffer.address(),
            Memory::Sparse(buffer) => origin + buffer.distance,
        };
        Ok(Self {
            argument: all[0].buffer + (start - origin),
            start,
            _memory: memory,
            read: locate(read.iter().copied(), near, Some(origin))?,
            written: locate(written.iter().copied(), near, Some(origin))?,
        })
    }

    /// Copies in what the call reads.
    ///
    /// # Safety
    /// MPI may read the user's buffer now, and Open MPI is not using the stand-in.
    pub unsafe fn fill(&self) -> Result {
        // SAFETY: the stand-in was made to hold these runs.
        unsafe { copy_and_count(&self.read, self.start, Direction::FromUser) }
    }

    /// Copies out what the call writes; of a packed message, only the `received` bytes.
    ///
    /// # Safety
    /// MPI may write the user's buffer now, and Open MPI is done with the stand-in.
    pub unsafe fn deliver(&self, received: Option<usize>) -> Result {
        let posted = || self.written.iter().map(|located| located.run.bytes()).sum();
        let parts = received
            .filter(|received| *received < posted())
            .map(|received| {
                let mut parts = Vec::new();
                for &Located { run, allocation } in &self.written {
                    run.each_part_before(received as isize, &mut |run| {
                        parts.push(Located { run, allocation })
                    });
                }
                parts
            });
        let runs = parts.as_ref().unwrap_or(&self.written);
        // SAFETY: the stand-in was made to hold these runs.
        unsafe { copy_and_count(runs, self.start, Direction::ToUser) }
    }
}

/// Moves the data of one block into another of as many bytes, wherever each of them lies.
///
/// # Safety
/// MPI may read `from` and write `to` now.
pub unsafe fn repack(from: Block, to: Block, near: &Allocation) -> Result {
    let mut stand_in = StandIn::packed(from, near, Direction::FromUser)?;
    stand_in.written = locate([to], near, None)?;
    // SAFETY: the caller vouches for both blocks, and the stand-in is ours alone.
    unsafe { stand_in.fill().and_then(|()| stand_in.deliver(None)) }
}

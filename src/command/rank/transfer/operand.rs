//! One buffer of a call: its memory, its datatype, and what it must hold, gaps included.

use std::ffi::c_int;
use std::ops::Range;

use anyhow::Result;

use super::data::Data;
use crate::protocol::checks::Shape;
use crate::rank::memory::Region;
use crate::rank::mpi::{Address, Datatype, Mpi, Type};

/// A derived type has few, long runs, since a driver may make one slow copy for each.
const MOST_ELEMENTS: usize = 16;

/// Integers after the last block, which no call may change.
const GUARD: usize = 16;

/// A block as `count` elements of a datatype. All sizes are in integers.
#[derive(Clone, Copy)]
pub struct Elements {
    pub count: usize,
    lower_bound: usize,
    /// An element is `runs` runs of this length, with gaps as long between them.
    run: usize,
    runs: usize,
    extent: usize,
}

impl Elements {
    /// For a block of about `length` integers.
    pub fn new(shape: Shape, length: usize) -> Self {
        let few = MOST_ELEMENTS.min(length / 2).max(1);
        let each = length / few;
        let (count, lower_bound, run, runs, extent) = match shape {
            Shape::Contiguous | Shape::Packed => (length, 0, 1, 1, 1),
            Shape::Vector => (few, 0, each / 2, 2, each / 2 * 3),
            Shape::DoubleInt => (length / 3, 0, 3, 1, 4),
            Shape::Resized => (few, 0, each, 1, 2 * each),
            Shape::Offset => (few, 3, each, 1, each),
            Shape::Derived | Shape::Bottom => (few, 0, each, 1, each),
        };
        Self {
            count,
            lower_bound,
            run,
            runs,
            extent,
        }
    }

    /// The integers of data in a block.
    pub fn length(self) -> usize {
        self.count * self.runs * self.run
    }

    /// Where the data of these elements lies.
    pub fn runs(self, elements: Range<usize>) -> Vec<Range<usize>> {
        let start = |element| self.lower_bound + element * self.extent;
        if self.extent == self.run {
            let whole = start(elements.start)..start(elements.end);
            return vec![whole];
        }
        let runs = |element| (0..self.runs).map(move |run| start(element) + 2 * run * self.run);
        elements
            .flat_map(runs)
            .map(|start| start..start + self.run)
            .collect()
    }
}

/// Blocks end to end. The region holds them all as the datatype lays them out, and is never freed,
/// which is what makes it safe to pass [`Self::message`] to MPI.
pub struct Operand<'a> {
    pub region: Region<'a>,
    pub elements: Elements,
    address: Address,
    count: c_int,
    datatype: Datatype<'a>,
    image: Vec<i32>,
}

impl<'a> Operand<'a> {
    /// Room for `blocks` blocks of `length` integers. All of it is to hold `filler` until [`Self::set`].
    pub fn new(
        mpi: &'a Mpi,
        region: Region<'a>,
        shape: Shape,
        length: usize,
        blocks: usize,
        filler: i32,
    ) -> Result<Self> {
        let elements = Elements::new(shape, length);
        let span = elements.lower_bound + blocks * elements.count * elements.extent + GUARD;
        let (region, run) = (region.part(0, span), elements.run as c_int);
        let bytes = |integers| (integers * size_of::<i32>()) as isize;
        let datatype = match shape {
            Shape::Contiguous => Datatype::int(mpi),
            Shape::Packed => Datatype::packed(mpi),
            Shape::DoubleInt => Datatype::double_int(mpi),
            Shape::Vector => Datatype::vector(mpi, elements.runs as c_int, run)?,
            Shape::Resized => {
                Datatype::displaced(mpi, run, 0)?.resized(mpi, bytes(elements.extent))?
            }
            Shape::Derived => Datatype::contiguous(mpi, run)?,
            Shape::Offset => Datatype::displaced(mpi, run, bytes(elements.lower_bound))?,
            Shape::Bottom => Datatype::displaced(mpi, run, region.start() as isize)?,
        };
        let count = if shape == Shape::Packed {
            length * size_of::<i32>()
        } else {
            elements.count
        };
        let address = if shape == Shape::Bottom {
            Address::BOTTOM
        } else {
            Address(region.start())
        };
        Ok(Self {
            region,
            elements,
            address,
            count: count as c_int,
            datatype,
            image: [filler].repeat(span),
        })
    }

    /// The address, and the count and datatype of one block.
    pub fn message(&self) -> (Address, c_int, Type) {
        (self.address, self.count, self.datatype.handle())
    }

    /// The distance between blocks.
    pub fn block_bytes(&self) -> usize {
        self.elements.count * self.elements.extent * size_of::<i32>()
    }

    /// Notes that block number `index` is to hold `data`.
    pub fn set(&mut self, index: usize, data: &Data) {
        let (count, mut done) = (self.elements.count, 0);
        for run in self.elements.runs(index * count..(index + 1) * count) {
            let length = run.len();
            data.copy(done, &mut self.image[run]);
            done += length;
        }
    }

    /// Leaves all but the first block out of the comparison.
    pub fn keep_first_block(&mut self) {
        self.image
            .truncate(self.elements.lower_bound + self.block_bytes() / size_of::<i32>());
    }

    /// Makes the memory hold what it is to hold.
    pub fn write(&self) -> Result<()> {
        self.region.write(&self.image)
    }

    /// The first byte at which the memory does not hold what it is to hold.
    pub fn first_difference(&self) -> Result<Option<usize>> {
        const CHUNK: usize = 64 << 10;
        let mut found = vec![0; CHUNK.min(self.image.len())];
        for (number, expected) in self.image.chunks(CHUNK).enumerate() {
            let found = &mut found[..expected.len()];
            self.region.part(number * CHUNK, found.len()).read(found)?;
            if let Some(byte) = first_difference(found, expected) {
                return Ok(Some(number * CHUNK * size_of::<i32>() + byte));
            }
        }
        Ok(None)
    }
}

/// In bytes.
pub fn first_difference(found: &[i32], expected: &[i32]) -> Option<usize> {
    let same = || {
        found
            .iter()
            .zip(expected)
            .take_while(|(found, expected)| found == expected)
            .count()
    };
    (found != expected).then(|| same() * size_of::<i32>())
}

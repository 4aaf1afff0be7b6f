//! One check at one size, on host or on device memory: its buffers, and the data in them.

use std::cell::OnceCell;
use std::ffi::c_int;
use std::path::Path;

use anyhow::Result;
use verdict::calls::{Call, Form, Operation, Place};

use super::data::Data;
use super::group::Group;
use super::operand::Operand;
use crate::protocol::checks::{Check, Shape, Side};
use crate::rank::memory::Region;
use crate::rank::mpi::{Function, Mpi};

/// A region for the source, one for the target, and a spare. Each has room for a block per rank.
pub type Regions<'a> = [Region<'a>; 3];

pub struct Trial<'a> {
    pub mpi: &'a Mpi,
    pub check: &'a Check,
    pub function: Function<'a>,
    pub group: &'a Group,
    pub host: Regions<'a>,
    /// In a control, this is host memory too.
    pub device: Regions<'a>,
    /// Integers of data in a block.
    pub length: usize,
    /// Differs between trials, so that what an earlier one left behind cannot pass.
    pub serial: usize,
    pub scratch: &'a Path,
    /// The first thing to go wrong. A rank carries on after it, since the others are waiting.
    pub failure: OnceCell<String>,
}

impl<'a> Trial<'a> {
    /// A function that the check needs beside its own.
    pub fn other(&self, operation: Operation, form: Form) -> Result<Function<'a>> {
        Function::find(self.mpi, Call::new(operation, form))
    }

    /// Block number `index` of world rank `owner`.
    pub fn data(&self, owner: c_int, index: usize) -> Data {
        Data::new(self.serial, owner, index, self.length)
    }

    pub fn own(&self, index: usize) -> Data {
        self.data(self.mpi.rank, index)
    }

    /// The reduction of block number `index` over `owners`, or `None` if there are none.
    pub fn reduced(&self, owners: &[c_int], index: usize) -> Option<Data> {
        owners
            .iter()
            .map(|&owner| self.data(owner, index))
            .reduce(|left, right| self.combine(left, right))
    }

    pub fn combine(&self, left: Data, right: Data) -> Data {
        match self.check.shape {
            Shape::DoubleInt => left.maxloc(right),
            _ => left.sum(right),
        }
    }

    pub fn spare(&self, place: Place) -> Region<'a> {
        self.regions(place)[2]
    }

    /// One side's buffer as the check has it, filled with these blocks.
    pub fn buffer(&self, side: Side, blocks: &[Option<Data>]) -> Result<Operand<'a>> {
        let is_shaped = self.check.contiguous != Some(side);
        let shape = if is_shaped {
            self.check.shape
        } else {
            Shape::Contiguous
        };
        self.fill(self.region(side, self.place(side)), shape, blocks)
    }

    pub fn place(&self, side: Side) -> Place {
        match side {
            Side::Source => self.check.source,
            Side::Target => self.check.target,
        }
    }

    pub fn region(&self, side: Side, place: Place) -> Region<'a> {
        self.regions(place)[side as usize]
    }

    /// Gaps, and blocks that are `None`, get a value that no other buffer of any rank has.
    pub fn fill(
        &self,
        region: Region<'a>,
        shape: Shape,
        blocks: &[Option<Data>],
    ) -> Result<Operand<'a>> {
        let mut regions = self.host.iter().chain(&self.device);
        let number = regions
            .position(|other| other.start() == region.start())
            .unwrap_or(0);
        let filler = -1 - (((self.serial % 1024) << 3 | number) << 8) as i32 - self.mpi.rank;
        let mut operand = Operand::new(self.mpi, region, shape, self.length, blocks.len(), filler)?;
        for (index, data) in blocks.iter().enumerate() {
            data.iter().for_each(|data| operand.set(index, data));
        }
        operand.write()?;
        Ok(operand)
    }

    /// `operand` must now start with these blocks, and be otherwise as it was.
    pub fn expect(
        &self,
        mut operand: Operand,
        blocks: impl IntoIterator<Item = Data>,
    ) -> Result<()> {
        for (index, data) in blocks.into_iter().enumerate() {
            operand.set(index, &data);
        }
        self.note(operand.first_difference()?);
        Ok(())
    }

    pub fn note(&self, wrong_byte: Option<usize>) {
        if let Some(byte) = wrong_byte {
            let _ = self.failure.set(format!(
                "wrong data on rank {}, from byte {byte}",
                self.mpi.rank
            ));
        }
    }

    fn regions(&self, place: Place) -> &Regions<'a> {
        match place {
            Place::Host => &self.host,
            Place::Device => &self.device,
        }
    }
}

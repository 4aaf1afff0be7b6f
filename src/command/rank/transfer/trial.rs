//! One check at one size: its buffers, the data that goes in and the data that must come out.

use std::cell::RefCell;
use std::ffi::c_int;
use std::path::Path;

use anyhow::Result;

use crate::rank::gpu::{Buffer, Gpu};
use crate::rank::mpi::Mpi;

/// Data repeats with this period, so that megabytes of it are made by copying. It is prime, so
/// that data displaced by a block or a fragment does not match.
const PERIOD: usize = 1021;

pub struct Trial<'a> {
    pub mpi: &'a Mpi,
    pub gpu: &'a Gpu,
    /// Each has room for one block per rank.
    pub source: Buffer,
    pub target: Buffer,
    /// Integers in a block.
    pub length: usize,
    /// Differs between trials, so that what an earlier one left behind cannot pass.
    pub serial: usize,
    pub scratch: &'a Path,
    /// The first wrong data seen. A rank carries on after it, since the others are waiting.
    pub mismatch: RefCell<Option<String>>,
}

impl Trial<'_> {
    pub fn count(&self) -> c_int {
        self.length as c_int
    }

    pub fn next(&self) -> c_int {
        (self.mpi.rank + 1) % self.mpi.size
    }

    pub fn previous(&self) -> c_int {
        (self.mpi.rank + self.mpi.size - 1) % self.mpi.size
    }

    /// Block number `index` of rank `owner`.
    pub fn block(&self, owner: c_int, index: c_int) -> Vec<i32> {
        self.sum(owner..owner + 1, index)
    }

    /// This rank's first block.
    pub fn own(&self) -> Vec<i32> {
        self.block(self.mpi.rank, 0)
    }

    /// The sum of block number `index` over the ranks `owners`.
    pub fn sum(&self, owners: impl Iterator<Item = c_int> + Clone, index: c_int) -> Vec<i32> {
        let value = |owner: c_int, place: usize| {
            let mixed =
                self.serial * 7919 + owner as usize * 104_729 + index as usize * 1_299_709 + place;
            (mixed % 1_000_003) as i32 + 1
        };
        let period: Vec<i32> = (0..PERIOD)
            .map(|place| owners.clone().map(|owner| value(owner, place)).sum())
            .collect();
        let mut values = period.repeat(self.length.div_ceil(PERIOD));
        values.truncate(self.length);
        values
    }

    /// One block for each rank, end to end.
    pub fn per_rank(&self, block: impl Fn(c_int) -> Vec<i32>) -> Vec<i32> {
        (0..self.mpi.size).map(block).collect::<Vec<_>>().concat()
    }

    /// Puts `values` in `buffer`, and gives its address.
    pub fn fill(&self, buffer: Buffer, values: &[i32]) -> Result<*mut i32> {
        self.gpu.write(buffer, values)?;
        Ok(buffer.pointer())
    }

    /// Puts a call's input on the device and gives its send argument.
    pub fn input(&self, form: Form, values: &[i32]) -> Result<*mut i32> {
        match form {
            Form::Apart => self.fill(self.source, values),
            Form::InPlace => self
                .fill(self.target, values)
                .map(|_| crate::rank::mpi::IN_PLACE),
        }
    }

    /// The target buffer must now start with `expected`.
    pub fn expect(&self, expected: &[i32]) -> Result<()> {
        let mut found = vec![0; expected.len()];
        self.gpu.read(self.target, &mut found)?;
        self.compare(&found, expected);
        Ok(())
    }

    pub fn compare(&self, found: &[i32], expected: &[i32]) {
        if found != expected {
            let same = found
                .iter()
                .zip(expected)
                .take_while(|(a, b)| a == b)
                .count();
            let (rank, byte) = (self.mpi.rank, same * size_of::<i32>());
            self.mismatch
                .borrow_mut()
                .get_or_insert(format!("wrong data on rank {rank}, from byte {byte}"));
        }
    }
}

/// Whether a collective gets two buffers or `MPI_IN_PLACE`.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Apart,
    InPlace,
}

impl Form {
    /// The two forms use different roots, since algorithms treat rank 0 specially.
    pub fn root(self, mpi: &Mpi) -> c_int {
        match self {
            Self::Apart => mpi.size - 1,
            Self::InPlace => 0,
        }
    }

    /// In a rooted collective only the root may pass `MPI_IN_PLACE`.
    pub fn here(self, mpi: &Mpi) -> Self {
        if mpi.rank == self.root(mpi) {
            self
        } else {
            Self::Apart
        }
    }
}

//! An address, a count and a datatype.

use super::locate::Locator;
use crate::datatype::{Folder, Repeat, Run};
use crate::failure::Result;
use crate::internals::{Datatype, each_piece};
use crate::memory::{Allocation, allocation_at, is_host_memory};
use std::ffi::c_void;
use std::ops::Range;
use verdict::calls::Layout;

/// MPI lets a datatype reach into several objects only from `MPI_BOTTOM`. Programs also do it from
/// one of the objects, which shows in an element as long as this.
const LONGER_THAN_ONE_OBJECT: isize = 1 << 30;

#[derive(Clone, Copy)]
pub struct Block {
    /// The buffer argument, which is 0 for `MPI_BOTTOM`.
    pub buffer: isize,
    /// Where the block begins, counted from there.
    pub displacement: isize,
    pub count: usize,
    pub datatype: Datatype,
}

impl Block {
    #[inline(always)]
    pub fn new(buffer: *const c_void, count: usize, datatype: Datatype) -> Self {
        Self {
            buffer: buffer as isize,
            displacement: 0,
            count,
            datatype,
        }
    }

    pub fn of_bytes(address: isize, bytes: usize) -> Self {
        Self::new(address as *const c_void, bytes, Datatype::byte())
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.count == 0 || self.datatype.size() == 0
    }

    pub fn bytes(&self) -> usize {
        self.count * self.datatype.size()
    }

    /// The address of the first element's lowest byte.
    #[inline(always)]
    pub fn first_byte(&self) -> isize {
        self.buffer
            .wrapping_add(self.displacement)
            .wrapping_add(self.datatype.true_lower_bound())
    }

    fn elements(&self) -> Repeat {
        Repeat {
            count: self.count,
            stride: self.datatype.extent(),
            staged_stride: self.datatype.size() as isize,
        }
    }

    /// From the lowest byte of a block that is not empty to its highest.
    pub fn span(&self) -> Range<isize> {
        let element = Run::piece(self.first_byte(), 0, self.datatype.true_extent() as usize);
        element.repeated(self.elements()).span()
    }

    #[inline(always)]
    fn may_reach_several_objects(&self) -> bool {
        !self.datatype.is_one_piece()
            && (self.buffer == 0 || self.datatype.true_extent() >= LONGER_THAN_ONE_OBJECT)
    }

    /// The quick test: at most one driver query. False means that a closer look is needed.
    #[inline(always)]
    pub fn is_plainly_on_host(&self) -> bool {
        self.is_empty() || (!self.may_reach_several_objects() && is_host_memory(self.first_byte()))
    }

    /// An allocation that holds some of the data, if any does.
    pub fn device_memory(&self) -> Result<Option<Allocation>> {
        if self.is_empty() {
            return Ok(None);
        }
        let first = allocation_at(self.first_byte())?;
        if first.is_some() || !self.may_reach_several_objects() {
            return Ok(first);
        }
        let mut locator = Locator::default();
        self.try_each_run(|run| locator.add(run))?;
        Ok(locator
            .located
            .iter()
            .find_map(|located| located.allocation))
    }

    /// Gives the runs of the data, packed from offset 0.
    pub fn try_each_run(&self, mut visit: impl FnMut(Run) -> Result) -> Result {
        let elements = self.elements();
        if self.datatype.is_one_piece() {
            return visit(
                Run::piece(self.first_byte(), 0, self.datatype.size()).repeated(elements),
            );
        }
        let (mut folder, start) = (Folder::default(), self.buffer + self.displacement);
        each_piece(self.datatype, |offset, bytes| {
            folder.add(start + offset, bytes)
        })?;
        folder
            .finish()
            .into_iter()
            .try_for_each(|run| visit(run.repeated(elements)))
    }

    /// What the verdict needs to know of a block that has data in `allocation`. Padding
    /// counts between elements, and to some PMLs also after the only one.
    pub fn layout(&self, allocation: Option<&Allocation>, padding_counts: bool) -> Layout {
        let is_elsewhere =
            |allocation: &Allocation| !allocation.holds(&(self.buffer..self.buffer + 1));
        Layout {
            strided: !self.datatype.is_one_piece(),
            padded: padding_counts && self.datatype.extent() != self.datatype.true_extent(),
            offset: self.datatype.true_lower_bound() != 0,
            absolute: allocation.is_some_and(is_elsewhere) && is_host_memory(self.buffer),
            packed: false,
        }
    }
}

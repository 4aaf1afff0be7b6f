//! The memory that a rank hands to MPI. None of it is ever freed, since an operation that has
//! failed may still refer to it.

use std::ops::Range;

use anyhow::Result;
use verdict::MemoryKind;

use super::gpu::Gpu;

/// Room for `length` integers, to which no Rust reference exists.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    /// `None` for host memory.
    gpu: Option<&'a Gpu>,
    start: *mut i32,
    length: usize,
}

impl<'a> Region<'a> {
    /// On `gpu`, or else on the host.
    pub fn allocate(gpu: Option<&'a Gpu>, length: usize) -> Result<Self> {
        Self::allocate_as(MemoryKind::Plain, gpu, length)
    }

    pub fn allocate_as(kind: MemoryKind, gpu: Option<&'a Gpu>, length: usize) -> Result<Self> {
        let start = match gpu {
            Some(gpu) => gpu.allocate(kind, length * size_of::<i32>())? as *mut i32,
            None => vec![0; length].leak().as_mut_ptr(),
        };
        Ok(Self { gpu, start, length })
    }

    pub fn part(self, offset: usize, length: usize) -> Self {
        assert!(offset + length <= self.length);
        Self {
            start: self.start.wrapping_add(offset),
            length,
            ..self
        }
    }

    pub fn start(self) -> *mut i32 {
        self.start
    }

    pub fn length(self) -> usize {
        self.length
    }

    pub fn bytes(self) -> usize {
        self.length * size_of::<i32>()
    }

    pub fn addresses(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.bytes()
    }

    pub fn write(self, values: &[i32]) -> Result<()> {
        let start = self.part(0, values.len()).start;
        match self.gpu {
            Some(gpu) => gpu.write(start as u64, values)?,
            // SAFETY: `part` has checked that the values fit, and no slice overlaps a region.
            None => unsafe { start.copy_from_nonoverlapping(values.as_ptr(), values.len()) },
        }
        Ok(())
    }

    pub fn read(self, values: &mut [i32]) -> Result<()> {
        let start = self.part(0, values.len()).start;
        match self.gpu {
            Some(gpu) => gpu.read(start as u64, values)?,
            // SAFETY: `part` has checked that the region has that many, and no slice overlaps it.
            None => unsafe { start.copy_to_nonoverlapping(values.as_mut_ptr(), values.len()) },
        }
        Ok(())
    }
}

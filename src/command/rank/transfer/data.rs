//! The integers that the checks move.

use std::ffi::c_int;

/// Data repeats with this period, so that megabytes of it are made by copying. It is a whole
/// number of `MPI_DOUBLE_INT`s, and odd, so that data displaced by a fragment does not match.
const PERIOD: usize = 3 * 337;

/// The contents of one block: one period of them, or all if they are fewer.
#[derive(Clone)]
pub struct Data(Vec<i32>);

impl Data {
    /// Block number `index` of rank `owner`, in the trial with this serial number.
    pub fn new(serial: usize, owner: c_int, index: usize, length: usize) -> Self {
        let mut state = (serial * 7919 + owner as usize * 104_729 + index * 1_299_709) as u32;
        let mut values = vec![0; length.min(PERIOD)];
        for value in &mut values {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            // As the upper half of a double this is a normal number, and 256 of them sum safely.
            *value = (1 << 20 | state >> 12) as i32;
        }
        Self(values)
    }

    pub fn sum(mut self, other: Self) -> Self {
        self.0
            .iter_mut()
            .zip(other.0)
            .for_each(|(sum, value)| *sum += value);
        self
    }

    /// What `MPI_MAXLOC` gives, where each three integers are a positive double and its index.
    pub fn maxloc(mut self, other: Self) -> Self {
        let rank = |pair: &[i32]| {
            (
                bytemuck::pod_read_unaligned::<u64>(bytemuck::cast_slice(&pair[..2])),
                -pair[2],
            )
        };
        for (best, pair) in self.0.chunks_mut(3).zip(other.0.chunks(3)) {
            if rank(pair) > rank(best) {
                best.copy_from_slice(pair);
            }
        }
        self
    }

    /// In the `external32` representation.
    pub fn big_endian(self) -> Self {
        Self(self.0.into_iter().map(i32::to_be).collect())
    }

    /// Fills `out` with the block's integers from number `first` on.
    pub fn copy(&self, mut first: usize, mut out: &mut [i32]) {
        while !out.is_empty() {
            let values = &self.0[first % PERIOD..];
            let (now, later) = out.split_at_mut(values.len().min(out.len()));
            now.copy_from_slice(&values[..now.len()]);
            (first, out) = (0, later);
        }
    }
}

//! Pieces of one size at regular distances.

use std::ops::Range;

/// Three for an element, as of a four-dimensional subarray, and one for the count of elements.
pub const MOST_REPEATS: usize = 4;

/// The largest pitch that the driver takes (`CU_DEVICE_ATTRIBUTE_MAX_PITCH`).
const LARGEST_PITCH: isize = i32::MAX as isize;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Repeat {
    pub count: usize,
    /// The step in the user's buffer.
    pub stride: isize,
    /// The step in the staging buffer.
    pub staged_stride: isize,
}

/// A piece of `width` bytes, repeated in up to [`MOST_REPEATS`] dimensions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    /// Where the first piece is in the user's buffer.
    pub address: isize,
    /// Where it is in the staging buffer.
    pub staged: isize,
    pub width: usize,
    /// The innermost first. Those past `depth` are zero.
    repeats: [Repeat; MOST_REPEATS],
    depth: usize,
}

impl Run {
    pub fn piece(address: isize, staged: isize, width: usize) -> Self {
        Self {
            address,
            staged,
            width,
            repeats: Default::default(),
            depth: 0,
        }
    }

    pub fn repeats(&self) -> &[Repeat] {
        &self.repeats[..self.depth]
    }

    pub fn pieces(&self) -> usize {
        self.repeats().iter().map(|repeat| repeat.count).product()
    }

    pub fn bytes(&self) -> usize {
        self.width * self.pieces()
    }

    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.width == other.width && self.repeats() == other.repeats()
    }

    pub fn shifted(mut self, address: isize, staged: isize) -> Self {
        self.address += address;
        self.staged += staged;
        self
    }

    fn with(mut self, outer: Repeat) -> Self {
        self.repeats[self.depth] = outer;
        self.depth += 1;
        self
    }

    /// Repeats the whole run, with no new dimension where the repeat only lengthens the last one.
    pub fn repeated(mut self, outer: Repeat) -> Self {
        let steps = (outer.stride, outer.staged_stride);
        let whole = |last: &Repeat| {
            let count = last.count as isize;
            (
                last.stride.wrapping_mul(count),
                last.staged_stride.wrapping_mul(count),
            )
        };
        match self.repeats[..self.depth].last_mut() {
            _ if outer.count == 1 => {}
            None if steps == (self.width as isize, self.width as isize) => {
                self.width *= outer.count
            }
            Some(last) if steps == whole(last) => last.count *= outer.count,
            _ => return self.with(outer),
        }
        self
    }

    /// Takes the outermost dimension off.
    pub fn peel(mut self) -> Option<(Self, Repeat)> {
        self.depth = self.depth.checked_sub(1)?;
        let outer = std::mem::take(&mut self.repeats[self.depth]);
        Some((self, outer))
    }

    /// Where `self` is when `repeat` has moved it `index` times.
    pub fn moved(self, repeat: Repeat, index: usize) -> Self {
        let index = index as isize;
        self.shifted(index * repeat.stride, index * repeat.staged_stride)
    }

    /// From its lowest byte in the user's buffer to its highest.
    pub fn span(&self) -> Range<isize> {
        let mut span = self.address..self.address + self.width as isize;
        for repeat in self.repeats() {
            let reach = (repeat.count as isize - 1) * repeat.stride;
            span = span.start + reach.min(0)..span.end + reach.max(0);
        }
        span
    }

    /// From the first byte of a packed run to its last, in the staging buffer.
    pub fn staged_length(&self) -> isize {
        let reach = |repeat: &Repeat| (repeat.count as isize - 1) * repeat.staged_stride;
        self.width as isize + self.repeats().iter().map(reach).sum::<isize>()
    }

    /// The same pieces, staged as far apart as they are in the user's buffer, with `origin` first.
    pub fn mirrored(mut self, origin: isize) -> Self {
        self.staged = self.address - origin;
        for repeat in &mut self.repeats {
            repeat.staged_stride = repeat.stride;
        }
        self
    }

    /// Gives what of a packed run is staged before `end`.
    pub fn each_part_before(self, end: isize, visit: &mut impl FnMut(Self)) {
        if self.staged >= end {
            return;
        }
        let Some((inner, outer)) = self.peel() else {
            let width = self.width.min((end - self.staged) as usize);
            return visit(Self { width, ..self });
        };
        // Packed repeats follow each other, so only the last one that begins can be cut.
        let begun = ((end - self.staged) as usize).div_ceil(outer.staged_stride as usize);
        let last = begun.min(outer.count) - 1;
        let before_last = (last > 0).then(|| {
            inner.repeated(Repeat {
                count: last,
                ..outer
            })
        });
        if begun > outer.count {
            return visit(self);
        }
        before_last.into_iter().for_each(&mut *visit);
        inner.moved(outer, last).each_part_before(end, visit);
    }

    /// Gives each piece's place in the user's buffer and in the staging buffer.
    pub fn try_each_piece<E>(
        self,
        visit: &mut impl FnMut(isize, isize) -> Result<(), E>,
    ) -> Result<(), E> {
        match self.peel() {
            None => visit(self.address, self.staged),
            Some((inner, outer)) if inner.depth == 0 => {
                (0..outer.count as isize).try_for_each(|index| {
                    visit(
                        self.address + index * outer.stride,
                        self.staged + index * outer.staged_stride,
                    )
                })
            }
            Some((inner, outer)) => (0..outer.count)
                .try_for_each(|index| inner.moved(outer, index).try_each_piece(visit)),
        }
    }

    /// Splits the run into the most that one driver call can copy, and the places of those calls.
    /// The first has rows and then planes as its repeats. Each piece of the second is one call.
    pub fn as_driver_copies(&self) -> (Self, Self) {
        let repeats = self.repeats();
        let is_pitch = |stride| (self.width as isize..=LARGEST_PITCH).contains(&stride);
        let can_be_rows = |rows: &Repeat| is_pitch(rows.stride) && is_pitch(rows.staged_stride);
        // A 3D copy gives the distance between planes as a number of rows.
        let can_be_planes = |planes: &Repeat, rows: &Repeat| {
            let fits = |step: isize, pitch: isize| {
                step % pitch == 0 && step / pitch >= rows.count as isize
            };
            fits(planes.stride, rows.stride) && fits(planes.staged_stride, rows.staged_stride)
        };
        let choices = (0..self.depth)
            .filter(|&rows| can_be_rows(&repeats[rows]))
            .map(|rows| {
                let planes = (0..self.depth)
                    .filter(|&planes| can_be_planes(&repeats[planes], &repeats[rows]));
                [
                    Some(rows),
                    planes.max_by_key(|&planes| repeats[planes].count),
                ]
            });
        let pieces = |choice: &[Option<usize>; 2]| -> usize {
            choice
                .iter()
                .flatten()
                .map(|&index| repeats[index].count)
                .product()
        };
        let chosen = choices.max_by_key(pieces).unwrap_or_default();
        let piece = Self::piece(self.address, self.staged, self.width);
        let others = (0..self.depth).filter(|&index| !chosen.contains(&Some(index)));
        (
            chosen
                .iter()
                .flatten()
                .fold(piece, |run, &index| run.with(repeats[index])),
            others.fold(piece, |run, index| run.with(repeats[index])),
        )
    }
}

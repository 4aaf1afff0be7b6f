//! Finds the regular runs in a list of pieces.

use super::run::{MOST_REPEATS, Repeat, Run};

/// The most runs in a pattern that repeats, as the members of a struct do in a vector of it.
const LONGEST_PATTERN: usize = 16;

/// Takes the pieces of one element in the order in which they are packed.
#[derive(Default)]
pub struct Folder {
    runs: Vec<Run>,
    /// The address and size of the last piece, which the next may lengthen.
    piece: (isize, usize),
    /// The first piece of the row of equal pieces that the next may join, and its repeat.
    row: Option<(Run, Repeat)>,
    packed: isize,
}

impl Folder {
    #[inline]
    pub fn add(&mut self, address: isize, bytes: usize) {
        if address == self.piece.0 + self.piece.1 as isize {
            self.piece.1 += bytes;
        } else {
            self.end_piece();
            self.piece = (address, bytes);
        }
    }

    #[inline]
    fn end_piece(&mut self) {
        let (address, width) = self.piece;
        match &mut self.row {
            _ if width == 0 => {}
            Some((first, repeat))
                if first.width == width
                    && (repeat.count == 1
                        || address == first.address + repeat.count as isize * repeat.stride) =>
            {
                if repeat.count == 1 {
                    repeat.stride = address - first.address;
                }
                repeat.count += 1;
            }
            _ => {
                self.end_row();
                let repeat = Repeat {
                    count: 1,
                    stride: 0,
                    staged_stride: width as isize,
                };
                self.row = Some((Run::piece(address, self.packed, width), repeat));
            }
        }
        self.packed += width as isize;
    }

    #[cold]
    fn end_row(&mut self) {
        self.runs.extend(
            self.row
                .take()
                .map(|(first, repeat)| first.repeated(repeat)),
        );
    }

    /// Runs that are packed from offset 0, each with room for one more repeat.
    pub fn finish(mut self) -> Vec<Run> {
        self.end_piece();
        self.end_row();
        (2..MOST_REPEATS).fold(self.runs, |runs, _| fold(&runs))
    }
}

/// Replaces each pattern of runs that repeats by its first occurrence, with one more dimension.
fn fold(mut runs: &[Run]) -> Vec<Run> {
    let mut folded = Vec::new();
    while !runs.is_empty() {
        let mut best = (1, repeat_of(runs, 1));
        for length in 2..=LONGEST_PATTERN.min(runs.len() / 2) {
            let covered = best.0 * best.1.count;
            if covered >= 2 * LONGEST_PATTERN {
                break;
            }
            let repeat = repeat_of(runs, length);
            if repeat.count > 1 && length * repeat.count > covered {
                best = (length, repeat);
            }
        }
        let (length, repeat) = best;
        folded.extend(runs[..length].iter().map(|run| run.repeated(repeat)));
        runs = &runs[length * repeat.count..];
    }
    folded
}

/// How the first `length` runs repeat. The count is 1 if they do not.
fn repeat_of(runs: &[Run], length: usize) -> Repeat {
    let step = |from: &Run, to: &Run| (to.address - from.address, to.staged - from.staged);
    let (stride, staged_stride) = runs.get(length).map_or((0, 0), |next| step(&runs[0], next));
    // A short message is cut on the understanding that each repeat is packed before the next.
    let is_nested = runs[..length]
        .iter()
        .all(|run| run.staged_length() <= staged_stride);
    let alike = runs.iter().zip(&runs[length..]).take_while(|(from, to)| {
        from.has_shape_of(to) && step(from, to) == (stride, staged_stride)
    });
    Repeat {
        count: if is_nested {
            1 + alike.count() / length
        } else {
            1
        },
        stride,
        staged_stride,
    }
}

//! A mirror for data that lies far apart, as from the heap to a GPU under `MPI_BOTTOM`.
//!
//! Such a span can be a third of the address space, so only its inhabited parts are mapped.

use super::pool::PAGE;
use crate::failure::{Failure, Result};
use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::{AtomicIsize, Ordering};

/// Parts that lie closer than this share a mapping, whose untouched pages take no memory.
const LONGEST_GAP_TO_MAP: isize = 1 << 30;
/// Where several parts are tried: at multiples of this, in the empty stretch below the program.
const STEP: isize = 1 << 32;
const PLACES: isize = 1024;

/// Pageable memory for each of some spans, all at one distance from them.
pub struct SparseBuffer {
    mappings: Vec<Range<isize>>,
    /// What to add to an address in one of the spans. It is a multiple of the page size.
    pub distance: isize,
}

/// Whole pages that hold the spans, in order.
fn parts(mut spans: Vec<Range<isize>>) -> Vec<Range<isize>> {
    let page = *PAGE as isize;
    spans.sort_unstable_by_key(|span| span.start);
    let mut parts: Vec<Range<isize>> = Vec::new();
    for span in spans {
        let (start, end) = (
            span.start.div_euclid(page) * page,
            (span.end + page - 1).div_euclid(page) * page,
        );
        match parts.last_mut() {
            Some(last) if start - last.end <= LONGEST_GAP_TO_MAP => last.end = last.end.max(end),
            _ => parts.push(start..end),
        }
    }
    parts
}

impl SparseBuffer {
    pub fn new(spans: Vec<Range<isize>>) -> Result<Self> {
        static TURN: AtomicIsize = AtomicIsize::new(0);
        let parts = parts(spans);
        let buffer = match parts.len() {
            1 => Self::map(&parts, 0),
            _ => (0..PLACES).find_map(|_| {
                Self::map(
                    &parts,
                    (1 + TURN.fetch_add(1, Ordering::Relaxed) % PLACES) * STEP,
                )
            }),
        };
        buffer.ok_or(Failure::NoMemory(parts.iter().map(Range::len).sum()))
    }

    /// Maps the first part at `hint` or anywhere, and gives up if another's place is then taken.
    fn map(parts: &[Range<isize>], hint: isize) -> Option<Self> {
        let mut buffer = Self {
            mappings: Vec::new(),
            distance: hint - parts.first()?.start,
        };
        for (index, part) in parts.iter().enumerate() {
            let wanted = part.start + buffer.distance;
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
            // SAFETY: without MAP_FIXED the address is a hint, and nothing is replaced.
            let address = unsafe {
                libc::mmap(
                    wanted as *mut c_void,
                    part.len(),
                    libc::PROT_READ | libc::PROT_WRITE,
                    flags,
                    -1,
                    0,
                )
            };
            if address == libc::MAP_FAILED {
                return None;
            }
            // SAFETY: the mapping is ours. Huge pages would make each touched byte cost 2 MiB.
            unsafe { libc::madvise(address, part.len(), libc::MADV_NOHUGEPAGE) };
            let address = address as isize;
            buffer.mappings.push(address..address + part.len() as isize);
            if index > 0 && address != wanted {
                return None;
            }
            buffer.distance = address - part.start;
        }
        Some(buffer)
    }
}

impl Drop for SparseBuffer {
    fn drop(&mut self) {
        for mapping in &self.mappings {
            // SAFETY: the mapping is ours, and nobody uses it.
            unsafe { libc::munmap(mapping.start as *mut c_void, mapping.len()) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_mirrors_from_the_heap_to_the_stack_fit_at_once() {
        let (on_heap, on_stack) = (Box::new(0u8), 0u8);
        let places = [
            &raw const *on_heap as isize,
            &raw const on_stack as isize,
            1 << 46,
        ];
        let spans = places.map(|place| place..place + 1);
        let mirrors: Vec<_> = (0..20)
            .map(|_| SparseBuffer::new(spans.to_vec()).unwrap())
            .collect();
        for (mirror, place) in mirrors
            .iter()
            .flat_map(|mirror| places.map(|place| (mirror, place)))
        {
            assert!(
                mirror
                    .mappings
                    .iter()
                    .any(|mapping| mapping.contains(&(place + mirror.distance)))
            );
        }
    }
}

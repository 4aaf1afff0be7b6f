//! Finds the memory that holds each run, since one datatype may reach into several allocations.

use crate::datatype::Run;
use crate::failure::Result;
use crate::memory::{Allocation, Located, allocation_at};

/// So many rows at equal distances are one array, not allocations that happen to line up.
const ROWS_OF_AN_ARRAY: usize = 16;
/// No page of any machine is smaller, and a page is all of one kind.
const SMALLEST_PAGE: isize = 4096;

/// Remembers the last answers, within one MPI call.
#[derive(Default)]
pub struct Locator {
    allocation: Option<Allocation>,
    host_page: Option<isize>,
    pub located: Vec<Located>,
}

impl Locator {
    pub fn knowing(allocation: Allocation) -> Self {
        Self {
            allocation: Some(allocation),
            ..Self::default()
        }
    }

    fn allocation_at(&mut self, address: isize) -> Result<Option<Allocation>> {
        if self
            .allocation
            .is_some_and(|last| last.holds(&(address..address + 1)))
        {
            return Ok(self.allocation);
        }
        let page = Some(address / SMALLEST_PAGE);
        if page == self.host_page {
            return Ok(None);
        }
        let found = allocation_at(address)?;
        match found {
            Some(_) => self.allocation = found,
            None => self.host_page = page,
        }
        Ok(found)
    }

    /// Adds the run, split until each part lies in one allocation.
    pub fn add(&mut self, run: Run) -> Result {
        let span = run.span();
        let allocation = self.allocation_at(span.start)?;
        if let Some((inner, outer)) = run.peel() {
            let is_in_one_place = match allocation {
                Some(allocation) => allocation.holds(&span),
                None => {
                    outer.count >= ROWS_OF_AN_ARRAY
                        && inner.span().len() <= outer.stride.unsigned_abs().max(inner.width)
                        && self.allocation_at(span.end - 1)?.is_none()
                }
            };
            if !is_in_one_place {
                return (0..outer.count).try_for_each(|index| self.add(inner.moved(outer, index)));
            }
        } else if let Some(allocation) = allocation
            && let Some(first) = allocation
                .bytes_from(span.start)
                .filter(|first| *first < run.width)
            && self.allocation_at(span.start + first as isize)?.is_some()
        {
            // Pieces of two allocations that touch have been joined into one.
            self.add(Run::piece(run.address, run.staged, first))?;
            let rest = Run::piece(run.address, run.staged, run.width - first);
            return self.add(rest.shifted(first as isize, first as isize));
        }
        self.located.push(Located { run, allocation });
        Ok(())
    }
}

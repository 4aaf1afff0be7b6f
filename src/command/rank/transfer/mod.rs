//! Real MPI calls on device memory, with the data checked. Nothing here knows the verdict.

pub mod bandwidth;
pub mod checks;
mod coll;
mod io;
mod p2p;
mod reduce;
mod rma;
mod trial;

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;
use verdict::Class;

use crate::protocol::Event;
use crate::rank::gpu::Gpu;
use crate::rank::mpi::Mpi;
use crate::rank::{faults, link};
use checks::CHECKS;
use trial::Trial;

pub const RANKS: RangeInclusive<i64> = 2..=256;

/// Integers in a block: 32 B goes inline, 16 KiB is around the eager limits, 4 MiB takes the RDMA paths.
const LENGTHS: [usize; 3] = [8, 4 << 10, 1 << 20];

/// With many ranks the large block shrinks, so that one for each rank fits in 16 MiB.
const MOST_LENGTH: usize = 4 << 20;

/// The error of a check whose call this library does not have.
#[derive(Debug)]
struct Absent;

impl std::fmt::Display for Absent {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("no such call")
    }
}

impl std::error::Error for Absent {}

/// Runs these entries of [`CHECKS`] on every rank, and leaves out the rest of a class that has failed.
/// Gives the classes that have.
pub fn run(mpi: &Mpi, gpu: &Gpu, checks: &[usize], scratch: &Path) -> Result<Vec<Class>> {
    let lengths = LENGTHS.map(|length| length.min(MOST_LENGTH / mpi.size as usize));
    let room = lengths[2] * mpi.size as usize;
    let memory = gpu.allocate(2 * room)?;
    faults::catch(memory.addresses());
    let (source, target) = (memory.part(0, room), memory.part(room, room));
    let mut failed_classes = Vec::new();
    'checks: for &index in checks {
        let check = &CHECKS[index];
        if check
            .class
            .is_some_and(|class| failed_classes.contains(&class))
        {
            continue;
        }
        for (step, length) in lengths.into_iter().enumerate() {
            link::send(&Event::Trying {
                check: index,
                bytes: length * size_of::<i32>(),
            });
            let serial = index * lengths.len() + step;
            let trial = Trial {
                mpi,
                gpu,
                source,
                target,
                length,
                serial,
                scratch,
                mismatch: RefCell::default(),
            };
            match (check.run)(&trial) {
                Ok(()) => {}
                Err(error) if error.is::<Absent>() => {
                    link::send(&Event::Absent);
                    continue 'checks;
                }
                // After an error other ranks may wait for ever, and requests may be left open.
                Err(error) => {
                    link::send(&Event::Errored(format!("{error:#}")));
                    link::give_up();
                }
            }
            let mismatch = trial.mismatch.take();
            let failed = faults::take_touched() || mismatch.is_some();
            if let Some(mismatch) = mismatch {
                link::send(&Event::Failed(mismatch));
            }
            if mpi.any(failed)? {
                failed_classes.extend(check.class);
                continue 'checks;
            }
        }
        link::send(&Event::Passed(index));
    }
    Ok(failed_classes)
}

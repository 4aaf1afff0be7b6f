//! Times the fallback against staging by hand and against Open MPI's own CUDA support.
//!
//! `stage` leaves a working native path alone, and turning that path off would change the transport
//! too. So all is timed in one job, in which the fallback is told for a while to stage everything.

use anyhow::Result;
use facts::{Facts, FallbackState};
use verdict::calls::{Arguments, Call, Form, Layout, Operation, Place};
use verdict::{Answer, decide};

use super::gpu::Gpu;
use super::link;
use super::mpi::Mpi;
use super::transfer::PingPong;
use crate::protocol::{BANDWIDTH_BYTES, Comparison, Event, FallbackSpeed};

const LARGEST: usize = 32 << 20;
/// Sizes in bytes, and how many round trips each gets.
const CONTIGUOUS: [(usize, usize); 2] = [(BANDWIDTH_BYTES, 21), (LARGEST, 7)];

/// The halo face is that of a cube of doubles, across the dimension that varies fastest.
const EDGE: usize = 128;
const BLOCKS: usize = EDGE * EDGE;
const BLOCK_BYTES: usize = size_of::<f64>();
/// Open MPI's CUDA support makes a driver call for each block.
const HALO_ROUNDS: usize = 5;

/// Every rank must call this. `datatypes_work` is false if the checks have found otherwise.
pub fn run(mpi: &Mpi, gpu: &Gpu, facts: &Facts, datatypes_work: bool) -> Result<()> {
    let outcome = if mpi.count(!facts.fallback.stages())? > 0 {
        Err(match &facts.fallback.state {
            FallbackState::Refused(why) => why.clone(),
            _ => "not every rank has it on (mpi_cuda_fallback=stage)".into(),
        })
    } else {
        let is_native = mpi.count(!(datatypes_work && leaves_halo_face_alone(facts)))? == 0;
        let Some(pair) = PingPong::new(mpi, gpu, LARGEST)? else {
            return Ok(());
        };
        Ok(compare(&pair, facts, is_native)?)
    };
    if mpi.rank == 0 {
        link::send(&Event::FallbackTimed(outcome));
    }
    Ok(())
}

/// The fallback judges a receive as if it came from host memory.
fn leaves_halo_face_alone(facts: &Facts) -> bool {
    let native = decide(facts).native;
    let works = |(operation, source)| {
        let arguments = Arguments {
            source,
            layout: Layout {
                strided: true,
                ..Layout::default()
            },
            bytes: BLOCKS * BLOCK_BYTES,
            ..Arguments::default()
        };
        let call = Call::new(operation, Form::Blocking);
        native.judge(call, &arguments).answer == Answer::Yes
    };
    works((Operation::Send, Place::Device)) && works((Operation::Recv, Place::Host))
}

fn compare(pair: &PingPong, facts: &Facts, is_native: bool) -> Result<FallbackSpeed> {
    let halo_face = || pair.strided(BLOCKS, BLOCK_BYTES, EDGE * BLOCK_BYTES, HALO_ROUNDS);
    let native = is_native.then(halo_face).transpose()?;
    let contiguous = |(bytes, rounds)| {
        let by_hand = pair.by_hand(bytes, rounds)?;
        let staged = pair.contiguous(bytes, rounds)?;
        Ok(Comparison::new(bytes, 1, staged, Some(by_hand)))
    };
    let time_all = || {
        Ok(FallbackSpeed {
            contiguous: CONTIGUOUS
                .into_iter()
                .map(contiguous)
                .collect::<Result<_>>()?,
            halo_face: Comparison::new(BLOCKS * BLOCK_BYTES, BLOCKS, halo_face()?, native),
        })
    };
    // SAFETY: `pair` borrows an MPI that is up.
    unsafe { observe::staging_everything(facts, time_all) }
}

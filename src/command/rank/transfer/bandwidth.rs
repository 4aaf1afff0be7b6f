//! Times device pointers against staging by hand, under the user's own settings.

use anyhow::Result;

use super::ping_pong::PingPong;
use crate::protocol::{BANDWIDTH_BYTES, Bandwidth, Event, LATENCY_BYTES, Speed};
use crate::rank::gpu::Gpu;
use crate::rank::link;
use crate::rank::mpi::Mpi;

pub fn run(mpi: &Mpi, gpu: &Gpu, direct: bool) -> Result<()> {
    let Some(pair) = PingPong::new(mpi, gpu, BANDWIDTH_BYTES)? else {
        return Ok(());
    };
    let staged = speed(|bytes, rounds| pair.by_hand(bytes, rounds))?;
    let direct = direct.then(|| speed(|bytes, rounds| pair.contiguous(bytes, rounds)));
    let bandwidth = Bandwidth {
        staged,
        direct: direct.transpose()?,
        fallback: None,
        fallback_skipped: None,
    };
    if mpi.rank == 0 {
        link::send(&Event::Timed(bandwidth));
    }
    Ok(())
}

fn speed(microseconds: impl Fn(usize, usize) -> Result<f64>) -> Result<Speed> {
    Ok(Speed {
        latency_us: microseconds(LATENCY_BYTES, 301)?,
        megabytes_per_second: BANDWIDTH_BYTES as f64 / microseconds(BANDWIDTH_BYTES, 21)?,
    })
}

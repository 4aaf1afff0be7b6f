//! Times a ping-pong between the device buffers of the first and the last rank.

use std::time::Instant;

use anyhow::Result;
use verdict::calls::{Call, Form, Operation};

use crate::protocol::{BANDWIDTH_BYTES, Bandwidth, Event, LATENCY_BYTES, Speed};
use crate::rank::gpu::Gpu;
use crate::rank::memory::Region;
use crate::rank::mpi::{Address, Datatype, Function, Mpi};
use crate::rank::{faults, link};

struct PingPong<'a> {
    mpi: &'a Mpi,
    send: Function<'a>,
    receive: Function<'a>,
    buffer: Region<'a>,
    staged: bool,
}

pub fn run(mpi: &Mpi, gpu: &Gpu, direct: bool) -> Result<()> {
    if (1..mpi.size - 1).contains(&mpi.rank) {
        return Ok(());
    }
    let buffer = Region::allocate(Some(gpu), BANDWIDTH_BYTES / size_of::<i32>())?;
    faults::catch(buffer.addresses());
    let find = |operation| Function::find(mpi, Call::new(operation, Form::Blocking));
    let (send, receive) = (find(Operation::Send)?, find(Operation::Recv)?);
    let speed = |staged| {
        PingPong {
            mpi,
            send,
            receive,
            buffer,
            staged,
        }
        .speed()
    };
    let bandwidth = Bandwidth {
        staged: speed(true)?,
        direct: direct.then(|| speed(false)).transpose()?,
    };
    if mpi.rank == 0 {
        link::send(&Event::Timed(bandwidth));
    }
    Ok(())
}

impl PingPong<'_> {
    fn speed(&self) -> Result<Speed> {
        Ok(Speed {
            latency_us: self.one_way_seconds(LATENCY_BYTES, 301)? * 1e6,
            megabytes_per_second: BANDWIDTH_BYTES as f64
                / self.one_way_seconds(BANDWIDTH_BYTES, 21)?
                / 1e6,
        })
    }

    /// Half the median round trip, which leaves out the first ones that set up the connection.
    fn one_way_seconds(&self, bytes: usize, rounds: usize) -> Result<f64> {
        let mut host = vec![0; bytes / size_of::<i32>()];
        let mut times = Vec::new();
        link::send(&Event::Timing);
        for _ in 0..rounds {
            let start = Instant::now();
            for sender in [0, self.mpi.size - 1] {
                self.pass(&mut host, sender)?;
            }
            times.push(start.elapsed());
        }
        times.sort();
        Ok(times[rounds / 2].as_secs_f64() / 2.0)
    }

    fn pass(&self, host: &mut [i32], sender: i32) -> Result<()> {
        let (mpi, count) = (self.mpi, host.len() as i32);
        let sending = mpi.rank == sender;
        if self.staged && sending {
            self.buffer.read(host)?;
        }
        let address = if self.staged {
            host.as_mut_ptr()
        } else {
            self.buffer.part(0, host.len()).start()
        };
        let (function, peer) = match sending {
            true => (self.send, mpi.size - 1 - sender),
            false => (self.receive, sender),
        };
        // SAFETY: MPI_Send and MPI_Recv take these arguments, and either buffer has `count` integers.
        unsafe {
            function.run((
                Address(address),
                count,
                Datatype::int(mpi).handle(),
                peer,
                0,
                mpi.world,
            ))
        }?;
        if self.staged && !sending {
            self.buffer.write(host)?;
        }
        Ok(())
    }
}

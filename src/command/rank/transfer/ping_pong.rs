//! Times a ping-pong between the device buffers of the first and the last rank.

use std::ffi::c_int;
use std::time::{Duration, Instant};

use anyhow::Result;
use verdict::calls::{Call, Form, Operation};

use crate::protocol::Event;
use crate::rank::gpu::Gpu;
use crate::rank::memory::Region;
use crate::rank::mpi::{Address, Datatype, Function, Mpi};
use crate::rank::{faults, link};

const INT: usize = size_of::<i32>();

/// After a round trip this long, the rank says that it has not hung.
const SLOW: Duration = Duration::from_millis(50);

/// Each timing is for one way, in microseconds.
pub struct PingPong<'a> {
    mpi: &'a Mpi,
    send: Function<'a>,
    receive: Function<'a>,
    buffer: Region<'a>,
}

impl<'a> PingPong<'a> {
    /// `None` on the ranks that take no part.
    pub fn new(mpi: &'a Mpi, gpu: &'a Gpu, most_bytes: usize) -> Result<Option<Self>> {
        if (1..mpi.size - 1).contains(&mpi.rank) {
            return Ok(None);
        }
        let buffer = Region::allocate(Some(gpu), most_bytes / INT)?;
        faults::catch(buffer.addresses());
        let find = |operation| Function::find(mpi, Call::new(operation, Form::Blocking));
        Ok(Some(Self {
            mpi,
            send: find(Operation::Send)?,
            receive: find(Operation::Recv)?,
            buffer,
        }))
    }

    /// MPI gets the device pointer.
    pub fn contiguous(&self, bytes: usize, rounds: usize) -> Result<f64> {
        let (count, int) = (bytes / INT, Datatype::int(self.mpi));
        let start = self.buffer.part(0, count).start();
        // SAFETY: `part` has checked that there are `count` integers.
        self.time(rounds, |sends| unsafe {
            self.pass(sends, start, count, &int)
        })
    }

    /// MPI gets the device pointer and a vector of `blocks` blocks, `stride` bytes apart.
    pub fn strided(
        &self,
        blocks: usize,
        bytes: usize,
        stride: usize,
        rounds: usize,
    ) -> Result<f64> {
        let [runs, run, step] = [blocks, bytes / INT, stride / INT].map(|number| number as c_int);
        let vector = Datatype::strided(self.mpi, runs, run, step)?;
        let span = (blocks - 1) * stride + bytes;
        let start = self.buffer.part(0, span / INT).start();
        // SAFETY: `part` has checked that the vector fits.
        self.time(rounds, |sends| unsafe {
            self.pass(sends, start, 1, &vector)
        })
    }

    /// The data is copied to pageable host memory, sent, and copied back.
    pub fn by_hand(&self, bytes: usize, rounds: usize) -> Result<f64> {
        let (mut host, int) = (vec![0; bytes / INT], Datatype::int(self.mpi));
        self.time(rounds, |sends| {
            if sends {
                self.buffer.read(&mut host)?;
            }
            // SAFETY: the count is the vector's own.
            unsafe { self.pass(sends, host.as_mut_ptr(), host.len(), &int) }?;
            if !sends {
                self.buffer.write(&host)?;
            }
            Ok(())
        })
    }

    /// Half the median round trip, which leaves out the first ones that set up the connection.
    /// `pass` sends the message if it is given true, and else receives it.
    fn time(&self, rounds: usize, mut pass: impl FnMut(bool) -> Result<()>) -> Result<f64> {
        let is_first = self.mpi.rank == 0;
        let mut times = Vec::new();
        for _ in 0..rounds {
            if times.last().is_none_or(|last| *last > SLOW) {
                link::send(&Event::Timing);
            }
            let start = Instant::now();
            pass(is_first)?;
            pass(!is_first)?;
            times.push(start.elapsed());
        }
        times.sort();
        Ok(times[rounds / 2].as_secs_f64() * 1e6 / 2.0)
    }

    /// # Safety
    /// There is room at `start` for `count` elements of `datatype`.
    unsafe fn pass(
        &self,
        sends: bool,
        start: *mut i32,
        count: usize,
        datatype: &Datatype,
    ) -> Result<()> {
        let function = if sends { self.send } else { self.receive };
        let peer = self.mpi.size - 1 - self.mpi.rank;
        // SAFETY: MPI_Send and MPI_Recv take these arguments, and the caller vouches for the buffer.
        unsafe {
            function.run((
                Address(start),
                count as c_int,
                datatype.handle(),
                peer,
                0,
                self.mpi.world,
            ))
        }
    }
}

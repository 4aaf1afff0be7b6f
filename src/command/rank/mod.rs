//! The command as an MPI rank. Ranks are disposable, so they may initialise CUDA and crash.

pub mod faults;
mod functions;
pub mod gpu;
pub mod link;
pub mod mpi;

use std::path::Path;

use anyhow::Result;
use rustix::process::{Resource, Rlimit, setrlimit};

use crate::cli::{Application, ContextTime};
use crate::job::protocol::{Event, Order, Task};
use crate::transfer;
use gpu::Gpu;
use mpi::Mpi;

/// Runs as a rank of the job that the command listening on `socket` has started.
pub fn serve(socket: &str) -> Result<()> {
    let order = link::connect(socket)?;
    if let Err(error) = obey(&order) {
        link::send(&Event::Refused(format!("{error:#}")));
        signal_hook::low_level::exit(1);
    }
    Ok(())
}

fn obey(order: &Order) -> Result<()> {
    let (mpi, gpu) = start(Path::new(&order.library), &order.application)?;
    if let Err(error) = &gpu {
        link::send(&Event::NoDevice(format!("{error:#}")));
    }
    if let (false, Ok(gpu)) = (mpi.any(gpu.is_err())?, &gpu) {
        match &order.task {
            Task::Verify { checks, scratch } => {
                transfer::run(&mpi, gpu, checks, Path::new(scratch))?
            }
            Task::Bandwidth { direct } => transfer::bandwidth::run(&mpi, gpu, *direct)?,
        }
    }
    link::send(&Event::Done);
    mpi.finalize()
}

/// Starts MPI and CUDA in the order that the application would.
fn start(library: &Path, application: &Application) -> Result<(Mpi, Result<Gpu>)> {
    setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            maximum: Some(0),
        },
    )?;
    let mut mpi = Mpi::load(library)?;
    let early = (application.context == ContextTime::Before).then(Gpu::open);
    mpi.init(application.thread_level)?;
    Ok((mpi, early.unwrap_or_else(Gpu::open)))
}

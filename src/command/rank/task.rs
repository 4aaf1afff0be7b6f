//! A rank of a job that the command has started.

use std::path::Path;

use anyhow::Result;

use super::fallback_speed;
use super::start::{Gpus, Launcher, Rank};
use super::transfer::{Runner, bandwidth};
use super::{ipc, link};
use crate::protocol::{COMPONENT_PATH, Event, Order, Task};

/// Runs as a rank of the job that the command listening on `socket` has started.
pub fn serve(socket: &str) -> Result<()> {
    let order = link::connect(socket)?;
    if let Err(error) = run_task(&order) {
        link::send(&Event::Refused(format!("{error:#}")));
        signal_hook::low_level::exit(1);
    }
    Ok(())
}

fn run_task(order: &Order) -> Result<()> {
    if let Task::ComponentPath = order.task {
        if let Some(path) = std::env::var_os(COMPONENT_PATH) {
            link::send(&Event::ComponentPath(path));
        }
        link::send(&Event::Done);
        return Ok(());
    }
    let selected = |problems| link::send(&Event::Selected(problems));
    let aborting = |observation| link::send(&Event::Aborting(Box::new(observation)));
    let library = Path::new(&order.library);
    let mut rank = Rank::start_under(
        Launcher::Command,
        library,
        &order.application,
        selected,
        aborting,
    )?;
    match &order.task {
        Task::ComponentPath => {}
        Task::Observe => try_cuda_ipc(&mut rank)?,
        Task::Verify {
            checks,
            failing_on_host,
            scratch,
        } => {
            // The checks may end the job. Investigating first could load libraries that change their results.
            link::send(&Event::Observed(Box::new(rank.observation.clone())));
            if rank.gpus()?.is_some() {
                try_cuda_ipc(&mut rank)?;
                link::send(&Event::Observed(Box::new(rank.observation.clone())));
            }
            if let Some(gpus) = rank.gpus()? {
                Runner::new(&rank.mpi, gpus, Path::new(scratch))?.run(checks, failing_on_host)?;
            }
        }
        Task::Bandwidth { direct } => {
            if let Some(Gpus::All(gpu)) = rank.gpus()? {
                bandwidth::run(&rank.mpi, gpu, *direct)?;
            }
        }
        Task::FallbackSpeed { datatypes_work } => {
            if let Some(Gpus::All(gpu)) = rank.gpus()? {
                fallback_speed::run(&rank.mpi, gpu, &rank.observation.facts, *datatypes_work)?;
            }
        }
    }
    observe::investigate(&mut rank.observation.facts);
    link::send(&Event::Observed(Box::new(rank.observation)));
    link::send(&Event::Done);
    rank.mpi.finalize()
}

/// Our ranks are alike, so they agree on whether to try. Where they do not try, they need not be
/// able to reach each other.
fn try_cuda_ipc(rank: &mut Rank) -> Result<()> {
    match ipc::is_relevant(&rank.observation.facts) {
        true => rank.try_cuda_ipc(),
        false => Ok(()),
    }
}

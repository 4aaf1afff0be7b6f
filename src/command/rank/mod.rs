//! The command as an MPI rank. Ranks are disposable, so they may initialise CUDA and crash.

pub mod faults;
mod functions;
pub mod gpu;
pub mod link;
pub mod mpi;
pub mod transfer;

use std::cell::OnceCell;
use std::path::Path;

use anyhow::Result;
use observe::Stage;
use rustix::process::{Resource, Rlimit, setrlimit};
use verdict::{Finding, decide};

use crate::open_mpi::plugin_state;
use crate::protocol::Observation;
use crate::protocol::{Application, ContextTime};
use crate::protocol::{COMPONENT_PATH, Event, Order, Task};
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
    if let Task::ComponentPath = order.task {
        if let Some(path) = std::env::var_os(COMPONENT_PATH) {
            link::send(&Event::ComponentPath(path));
        }
        link::send(&Event::Done);
        return Ok(());
    }
    let selected = |problems| link::send(&Event::Selected(problems));
    let aborting = |observation| link::send(&Event::Aborting(Box::new(observation)));
    let mut rank = Rank::start(
        Path::new(&order.library),
        &order.application,
        selected,
        aborting,
    )?;
    match &order.task {
        Task::ComponentPath | Task::Observe => {}
        Task::Verify { checks, scratch } => {
            // The checks may end the job. Investigating first could load libraries that change their results.
            link::send(&Event::Observed(Box::new(rank.observation.clone())));
            if let Some(gpu) = rank.gpu()? {
                transfer::run(&rank.mpi, gpu, checks, Path::new(scratch))?;
            }
        }
        Task::Bandwidth { direct } => {
            if let Some(gpu) = rank.gpu()? {
                transfer::bandwidth::run(&rank.mpi, gpu, *direct)?;
            }
        }
    }
    observe::investigate(&mut rank.observation.facts);
    link::send(&Event::Observed(Box::new(rank.observation)));
    link::send(&Event::Done);
    rank.mpi.finalize()
}

pub struct Rank {
    pub mpi: Mpi,
    /// As it was right after `MPI_Init`, and not yet investigated.
    pub observation: Observation,
    /// Empty until the application would have made its context.
    gpu: OnceCell<Result<Gpu>>,
}

impl Rank {
    /// Starts MPI and CUDA in the order that the application would. Calls `selected` with the
    /// problems seen so far when a PML has won, and `aborting` if none can run.
    pub fn start(
        library: &Path,
        application: &Application,
        selected: impl Fn(Vec<Finding>) + Send + Sync + 'static,
        aborting: impl Fn(Observation) + Send + Sync + 'static,
    ) -> Result<Self> {
        setrlimit(
            Resource::Core,
            Rlimit {
                current: Some(0),
                maximum: Some(0),
            },
        )?;
        let mut mpi = Mpi::load(library)?;
        let imitated = application.clone();
        observe::watch(move |stage, mut facts| match stage {
            Stage::Selected => selected(decide(&facts).problems().cloned().collect()),
            Stage::Failed => {
                observe::investigate(&mut facts);
                aborting(Observation {
                    facts,
                    claim: None,
                    plugin: plugin_state(&imitated),
                });
            }
        });
        let gpu = match application.context {
            ContextTime::Before => OnceCell::from(Gpu::open()),
            ContextTime::After => OnceCell::new(),
        };
        mpi.init(application.thread_level)?;
        let observation = Observation {
            // SAFETY: `MPI_Init` has just returned.
            facts: unsafe { observe::gather_after_init() },
            claim: mpi.claims_cuda_support(),
            plugin: plugin_state(application),
        };
        Ok(Self {
            mpi,
            observation,
            gpu,
        })
    }

    /// The GPU if every rank has one. Otherwise it reports why not.
    pub fn gpu(&self) -> Result<Option<&Gpu>> {
        let gpu = self.gpu.get_or_init(Gpu::open);
        let why_not = match (self.mpi.any(gpu.is_err())?, gpu) {
            (false, Ok(gpu)) => return Ok(Some(gpu)),
            (true, Ok(_)) => "another rank has no GPU".into(),
            (_, Err(error)) => format!("{error:#}"),
        };
        link::send(&Event::NoDevice(why_not));
        Ok(None)
    }
}

//! Starts MPI and CUDA as the application would.

use std::cell::OnceCell;
use std::env;
use std::path::Path;

use anyhow::Result;
use observe::{FallbackChoice, Stage};
use rustix::process::{Resource, Rlimit, setrlimit};
use verdict::{Finding, decide};

use super::gpu::{Device, Gpu, Taken};
use super::mpi::Mpi;
use super::{ipc, link};
use crate::install::{FALLBACK, FALLBACK_NAME};
use crate::open_mpi::plugin_state;
use crate::process;
use crate::protocol::{Application, ContextTime, Event, Observation, Plugin};

pub struct Rank {
    pub mpi: Mpi,
    /// As it was right after `MPI_Init`, and not yet investigated.
    pub observation: Observation,
    /// Empty until the rank has tried to make its context.
    gpu: OnceCell<Result<Gpu>>,
}

/// Who has started the job.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Launcher {
    Command,
    User,
}

/// Which ranks have a GPU, and this rank's.
#[derive(Clone, Copy)]
pub enum Gpus<'a> {
    All(&'a Gpu),
    /// Exclusive-process mode has kept the others out.
    Few(Option<&'a Gpu>),
}

impl Rank {
    /// Starts MPI and CUDA in the order that the application would. Calls `selected` with the
    /// problems seen so far when a PML has been selected, and `aborting` if none can run.
    pub fn start(
        library: &Path,
        application: &Application,
        selected: impl Fn(Vec<Finding>) + Send + Sync + 'static,
        aborting: impl Fn(Observation) + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::start_under(Launcher::User, library, application, selected, aborting)
    }

    pub(super) fn start_under(
        launcher: Launcher,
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
        let mpi = Mpi::load(library)?;
        let imitated = application.clone();
        let report_abort = move |mut facts| {
            observe::investigate(&mut facts);
            aborting(Observation {
                facts,
                claim: None,
                plugin: plugin_state(&imitated),
            });
        };
        let imitated = application.clone();
        observe::carry_fallback(move || choose_fallback(&imitated));
        observe::watch(move |stage, facts| match stage {
            Stage::Selected => selected(decide(&facts).problems().cloned().collect()),
            Stage::Failed => report_abort(facts),
        });
        let device = (application.context == ContextTime::Before).then(Device::choose);
        let gpus_too_few =
            matches!(&device, Some(Ok(device)) if is_oversubscribed(device, launcher));
        let gpu = match device {
            // Open MPI 5 hangs in MPI_Init if only some ranks of a host have a context, since only
            // those start btl/smcuda (btl_smcuda_component.c, 5.0.10). So none makes one yet.
            _ if gpus_too_few => OnceCell::new(),
            Some(device) => OnceCell::from(device.and_then(|device| device.open())),
            None => OnceCell::new(),
        };
        let mpi = mpi.init(application.thread_level)?;
        let mut observation = Observation {
            // SAFETY: `MPI_Init` has just returned.
            facts: unsafe { observe::gather_after_init() },
            claim: mpi.claims_cuda_support(),
            plugin: plugin_state(application),
        };
        observation.facts.gpus_too_few = gpus_too_few;
        Ok(Self {
            mpi,
            observation,
            gpu,
        })
    }

    /// Adds to the observation whether CUDA IPC works on this host. Every rank must call this.
    /// A rank that has no context yet makes one.
    pub fn try_cuda_ipc(&mut self) -> Result<()> {
        let facts = &mut self.observation.facts;
        let is_wanted = ipc::is_relevant(facts) && !facts.gpus_too_few;
        let gpu = is_wanted.then(|| self.gpu.get_or_init(|| Device::choose()?.open()));
        let gpu = gpu.and_then(|gpu| gpu.as_ref().ok());
        facts.cuda_ipc = ipc::try_on_host(&self.mpi, gpu)?;
        Ok(())
    }

    /// Gives every rank its context. If there is nothing to try device memory on, it reports why.
    pub fn gpus(&self) -> Result<Option<Gpus<'_>>> {
        let open = || self.gpu.get_or_init(|| Device::choose()?.open());
        // Where ranks must compete for a GPU, the same ones win each time.
        if Device::choose().is_ok_and(|device| process::local_rank() < device.among) {
            open();
        }
        self.mpi.barrier(self.mpi.world)?;
        let gpu = open();
        let fault = gpu.as_ref().err().filter(|error| !error.is::<Taken>());
        if self.mpi.count(fault.is_some())? > 0 {
            let why = fault.map_or("another rank has no GPU".into(), |error| {
                format!("{error:#}")
            });
            link::send(&Event::NoDevice(why));
            return Ok(None);
        }
        Ok(match (self.mpi.count(gpu.is_ok())?, gpu) {
            (ranks, Ok(gpu)) if ranks == self.mpi.size as usize => Some(Gpus::All(gpu)),
            (ranks, gpu) => {
                link::send(&Event::FewGpus(ranks));
                (ranks > 0).then_some(Gpus::Few(gpu.as_ref().ok()))
            }
        })
    }
}

/// Our ranks carry the fallback, but an answer counts on it only if the user's jobs would get it too.
fn choose_fallback(application: &Application) -> FallbackChoice {
    if application.fallback_needs_no_plugin {
        return FallbackChoice::Start(FALLBACK);
    }
    let Some(plugin) = plugin_state(application).installed.filter(Plugin::loads) else {
        return FallbackChoice::Ignore;
    };
    let library = Path::new(&plugin.path).with_file_name(FALLBACK_NAME);
    match library.exists() {
        true => FallbackChoice::Start(FALLBACK),
        false => FallbackChoice::Refuse(format!("{} is missing", library.display())),
    }
}

/// Whether this host has more ranks than its GPUs admit. Every rank of the host finds the same.
fn is_oversubscribed(device: &Device, launcher: Launcher) -> bool {
    // In a user's job, each rank may have been shown a GPU of its own.
    let see_the_same =
        launcher == Launcher::Command || env::var_os("CUDA_VISIBLE_DEVICES").is_none();
    let ranks = env::var("OMPI_COMM_WORLD_LOCAL_SIZE")
        .ok()
        .and_then(|size| size.parse().ok());
    see_the_same && ranks > Some(device.among) && device.is_exclusive()
}

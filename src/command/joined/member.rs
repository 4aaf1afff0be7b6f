//! Surveys the job of the `mpirun` or `srun` that started us, as one of its ranks.

use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Result, ensure};
use rustix::process::getpid;
use verdict::{Finding, Severity};

use crate::cli::Cli;
use crate::open_mpi;
use crate::present::failure::{self, ExtraKeys};
use crate::present::report;
use crate::process::{self, Place, hang_timer};
use crate::protocol::Observation;
use crate::rank::Rank;
use crate::survey::{Member, Survey, Unfinished};

/// What each rank adds to the time that a job may take to start.
const TIME_PER_RANK: Duration = Duration::from_millis(50);

/// Open MPI would print these on each rank, and the report says it once.
const NOISE: [&str; 2] = [
    "OMPI_MCA_opal_warn_on_missing_libcuda",
    "OMPI_MCA_mca_base_component_show_load_errors",
];

pub struct Joined {
    pub rank: Rank,
    pub library: PathBuf,
}

/// Passes the survey to `present` on rank 0. The others exit with 0, or the launcher would cut it short.
pub fn survey(
    cli: &'static Cli,
    place: Place,
    present: impl FnOnce(&Survey) -> Result<u8>,
) -> Result<u8> {
    let mut joined = Joined::start(cli, place, std::convert::identity)?;
    observe::investigate(&mut joined.rank.observation.facts);
    let status = joined.gather()?.map_or(Ok(0), |survey| present(&survey));
    joined.rank.mpi.finalize()?;
    status
}

impl Joined {
    /// Call it while the process has one thread.
    pub fn start(cli: &'static Cli, place: Place, extra_keys: ExtraKeys) -> Result<Self> {
        let library = open_mpi::library_for_rank(cli.prefix())?;
        let quiet = NOISE.map(|name| (name.to_owned(), "0"));
        for (name, value) in quiet.into_iter().chain(cli.application.environment()) {
            // SAFETY: no other thread exists yet.
            unsafe { env::set_var(name, value) };
        }
        let watchdog = watchdog(cli, place, extra_keys);
        let (for_abort, format) = (library.clone(), cli.format);
        let sender = watchdog.clone();
        let selected = move |problems| _ = sender.send(Some(problems));
        let rank = Rank::start(&library, &cli.application, selected, move |observation| {
            // There is no MPI to gather with.
            place.wait_for_turn();
            let _ = Survey::of_host(&for_abort, None, vec![observation])
                .and_then(|survey| report::print(&survey, format));
            signal_hook::low_level::exit(1);
        })?;
        let _ = watchdog.send(None);
        ensure!(
            place.size.is_none_or(|size| size == rank.mpi.size),
            "each rank started as a job of its own, so {} does not belong to this launcher. \
             Use its own mpirun, or srun --mpi=pmix",
            library.display()
        );
        Ok(Self { rank, library })
    }

    /// `None` on all ranks but 0. Only the first rank of each group sends all its facts.
    pub fn gather(&self) -> Result<Option<Survey>> {
        let (mpi, observation) = (&self.rank.mpi, &self.rank.observation);
        let members = mpi.gather(&Member::of(observation))?;
        let mut seen = HashSet::new();
        let firsts: Vec<i32> = members
            .iter()
            .map(|member| seen.insert(&member.brief).into())
            .collect();
        let is_first = mpi.scatter(&firsts)?;
        let samples: Vec<Option<Observation>> =
            mpi.gather(&(is_first == 1).then(|| observation.clone()))?;
        (mpi.rank == 0)
            .then(|| {
                Survey::new(
                    &self.library,
                    None,
                    members,
                    samples.into_iter().flatten().collect(),
                )
            })
            .transpose()
    }
}

/// Ends this rank with a message, unless it is sent `None` in time. Until then it takes the
/// problems that start-up shows.
fn watchdog(
    cli: &'static Cli,
    place: Place,
    extra_keys: ExtraKeys,
) -> Sender<Option<Vec<Finding>>> {
    let limit = cli.timeout + TIME_PER_RANK * place.size.unwrap_or(0).unsigned_abs();
    let (sender, news) = mpsc::channel::<Option<Vec<Finding>>>();
    thread::spawn(move || {
        let mut problems = None;
        let started = hang_timer::wait(limit, || {
            match news.recv_timeout(Duration::from_millis(200)) {
                Ok(Some(seen)) => problems = Some(seen),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(None) | Err(RecvTimeoutError::Disconnected) => return Break(()),
            }
            Continue(vec![getpid()])
        });
        if started.is_some() {
            return;
        }
        let is_error = |finding: &Finding| finding.severity == Severity::Error;
        if problems
            .as_ref()
            .is_some_and(|seen| !seen.iter().any(is_error))
        {
            process::let_others_speak();
        }
        let message = format!(
            "MPI_Init hung on rank {}: it has not returned in {limit:?} (see --timeout)",
            place.rank
        );
        let error = Unfinished::new(message, problems.unwrap_or_default());
        signal_hook::low_level::exit(failure::print(cli.format, extra_keys, &error.into()).into());
    });
    sender
}

//! Surveys the job of the `mpirun` or `srun` that started us, as one of its ranks.

use std::collections::HashSet;
use std::env;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::watchdog::Watchdog;
use crate::cli::Cli;
use crate::open_mpi;
use crate::present::failure::ExtraKeys;
use crate::present::report;
use crate::process::{self, Place};
use crate::protocol::Observation;
use crate::rank::Rank;
use crate::survey::{Member, Survey};

/// Open MPI would print these on each rank, and the report says it once.
const NOISE: [&str; 2] = [
    "OMPI_MCA_opal_warn_on_missing_libcuda",
    "OMPI_MCA_mca_base_component_show_load_errors",
];

pub struct Joined {
    pub rank: Rank,
    pub library: PathBuf,
}

impl Joined {
    /// Starts MPI under a hang timer. The main thread calls this before it starts any other.
    pub fn start(cli: &'static Cli, place: Place, extra_keys: ExtraKeys) -> Result<Self> {
        let library = open_mpi::library_for_rank(cli.prefix())?;
        let quiet = NOISE.map(|name| (name.to_owned(), "0"));
        let home = open_mpi::missing_home().map(|(name, value)| (name.to_owned(), value));
        for (name, value) in quiet
            .into_iter()
            .chain(home)
            .chain(cli.application.environment())
        {
            // SAFETY: no other thread exists yet.
            unsafe { env::set_var(name, value) };
        }
        let watchdog = Watchdog::start(cli, place, extra_keys);
        let (for_selection, for_abort) = (watchdog.clone(), (watchdog.clone(), library.clone()));
        let selected = move |problems| for_selection.note(problems);
        let rank = Rank::start(&library, &cli.application, selected, move |observation| {
            let (watchdog, library) = &for_abort;
            watchdog.stop();
            // There is no MPI to gather with.
            if process::wait_for_turn(place) {
                let _ = Survey::of_host(library, None, vec![observation])
                    .and_then(|survey| report::print(&survey, cli.format, cli.required()));
            }
            signal_hook::low_level::exit(1);
        });
        watchdog.stop();
        let rank = rank?;
        ensure!(
            place.size.is_none_or(|size| size == rank.mpi.size),
            "each rank started as a job of its own, so {} does not belong to this launcher. \
             Use its own mpirun, or srun --mpi=pmix",
            library.display()
        );
        Ok(Self { rank, library })
    }

    /// `None` on all ranks but 0. Of ranks that are alike, only the first sends all its facts.
    pub fn gather(&self) -> Result<Option<Survey>> {
        let (mpi, observation) = (&self.rank.mpi, &self.rank.observation);
        let members = mpi.gather(&Member::of(observation))?;
        let firsts: Vec<i32> = {
            let mut seen = HashSet::new();
            members
                .iter()
                .map(|member| seen.insert(member.likeness()).into())
                .collect()
        };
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

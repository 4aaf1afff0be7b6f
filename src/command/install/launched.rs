//! Whether jobs will find the plugin. `mpirun` can give its ranks another search path than
//! `ompi_info` has: Open MPI 5's passes on the one in PMIx's parameter file, which Debian 13 sets.

use std::env;
use std::path::{Path, PathBuf};

use verdict::render::assignment;

use crate::cli::Cli;
use crate::launcher::{Job, Launch, News};
use crate::open_mpi::OpenMpi;
use crate::protocol::{COMPONENT_PATH, Event, Task};

/// What to say if `mpirun` hides `folder`. Where no job starts there is nothing to go by.
pub fn complaint(
    cli: &Cli,
    open_mpi: &OpenMpi,
    folder: &Path,
    usual: &[PathBuf],
) -> Option<String> {
    let launch = Launch {
        open_mpi,
        application: &cli.application,
        ranks: 1,
        share_cores: true,
    };
    let mut job = Job::start(&launch, Task::ComponentPath).ok()?;
    let News::Event(_, Event::ComponentPath(given)) = job.next(cli.timeout).ok()? else {
        return None;
    };
    if env::split_paths(&given).any(|searched| searched == folder) {
        return None;
    }
    let (usual, given) = (env::join_paths(usual).ok()?, given.to_string_lossy());
    Some(format!(
        "jobs will not load the plugin yet: this mpirun sets mca_base_component_path to {given}.\n\
         Remove that setting from PMIx's pmix-mca-params.conf, or:\n  \
         {}; {}",
        assignment(COMPONENT_PATH, Some(&usual.to_string_lossy())),
        assignment("PMIX_MCA_mca_base_component_path", Some(&given))
    ))
}

//! Surveys a job that we start on this host.

use anyhow::Result;

use super::job::{Job, News};
use super::mpirun::Launch;
use crate::cli::Cli;
use crate::open_mpi::OpenMpi;
use crate::protocol::{Event, Task};
use crate::survey::Survey;

pub fn survey(cli: &Cli) -> Result<Survey> {
    let open_mpi = OpenMpi::find_for_job(cli.prefix())?;
    // With two ranks the shared-memory transports take part, as they do in a real job.
    let launch = Launch {
        open_mpi: &open_mpi,
        application: &cli.application,
        ranks: 2,
        share_cores: true,
    };
    let mut job = Job::start(&launch, Task::Observe)?;
    let mut observations = Vec::new();
    loop {
        match job.next(cli.timeout)? {
            News::Event(_, Event::Observed(observation)) => observations.push(*observation),
            News::Event(_, Event::Aborting(observation)) => {
                observations = vec![*observation];
                break;
            }
            News::Finished => break,
            news => return Err(job.failure(news, cli.timeout)),
        }
    }
    Survey::of_host(&open_mpi.library, Some(&open_mpi.mpirun), observations)
}

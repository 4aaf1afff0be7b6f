//! The survey behind the report and `env`. Where start-up cannot tell whether a core class works,
//! just the checks of that class are run.

use anyhow::Result;
use verdict::Class;

use super::options::VerifyOptions;
use super::record::Record;
use super::{joined, local};
use crate::cli::Cli;
use crate::joined::Joined;
use crate::launcher;
use crate::present::terminal;
use crate::process::{self, Place, interrupt};
use crate::protocol::checks::RANKS;
use crate::survey::Survey;

/// Passes the survey to `present`, which gives the exit status. In the user's job only rank 0 does.
/// The others exit with 0, or the launcher would cut it short.
pub fn with_settled_survey(
    cli: &'static Cli,
    present: impl FnOnce(&Survey) -> Result<u8> + Send + 'static,
) -> Result<u8> {
    match process::place() {
        Some(place) => in_users_job(cli, place, present),
        None => present(&in_own_jobs(cli)?),
    }
}

fn in_own_jobs(cli: &Cli) -> Result<Survey> {
    let survey = launcher::survey(cli)?;
    let classes = survey.open_classes();
    if classes.is_empty() {
        return Ok(survey);
    }
    let options = VerifyOptions::for_classes(&classes);
    match local::measure(cli, &options, new_record(&options, true)) {
        Ok((_, record)) => settled(survey, record),
        Err(error) => {
            interrupt::check()?;
            terminal::warn(&format!("cannot try real transfers: {error:#}"));
            Ok(survey)
        }
    }
}

fn in_users_job(
    cli: &'static Cli,
    place: Place,
    present: impl FnOnce(&Survey) -> Result<u8> + Send + 'static,
) -> Result<u8> {
    let mut joined = Joined::start(cli, place, std::convert::identity)?;
    joined.rank.try_cuda_ipc()?;
    observe::investigate(&mut joined.rank.observation.facts);
    let survey = joined.gather()?;

    let mpi = &joined.rank.mpi;
    let open = survey.as_ref().filter(|_| RANKS.contains(&mpi.size.into()));
    let open = open.map(Survey::open_classes).unwrap_or_default();
    let bits = open.iter().map(|class| 1 << *class as i32).sum();
    let bits = mpi.scatter(&vec![
        bits;
        if mpi.rank == 0 { mpi.size as usize } else { 0 }
    ])?;
    let is_open = |class: &Class| bits >> *class as i32 & 1 != 0;
    let classes: Vec<Class> = Class::CORE.into_iter().filter(is_open).collect();
    if classes.is_empty() {
        let status = survey.map_or(Ok(0), |survey| present(&survey));
        joined.rank.mpi.finalize()?;
        return status;
    }
    let options = VerifyOptions::for_classes(&classes);
    let finish = |survey, record| present(&settled(survey, record)?);
    joined::measure(
        joined,
        &options,
        new_record(&options, false),
        |_, _| Ok(survey),
        finish,
    )
}

fn new_record(options: &VerifyOptions, relaunches: bool) -> Record {
    let mut record = Record::new(options.selection(), relaunches);
    record.tally.skip(
        |check| check.class.is_none(),
        "it has no bearing on its class",
    );
    record
}

/// Transfers that work settle nothing if some ranks have had to use host memory.
fn settled(survey: Survey, record: Record) -> Result<Survey> {
    let result = |class| {
        let works = record.tally.class(class).answer().known()?;
        (!works || record.few_gpus.is_none()).then_some((class, works))
    };
    survey.with_measurements(Class::CORE.into_iter().filter_map(result).collect())
}

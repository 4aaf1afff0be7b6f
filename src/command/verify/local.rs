//! Runs the checks in as few jobs as they allow: a new one starts only after a check ends the last.

use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use verdict::Class;

use super::record::{Flow, Record};
use super::tally::{HUNG, Measured};
use crate::cli::Cli;
use crate::launcher::{Job, Launch, News};
use crate::open_mpi::OpenMpi;
use crate::present::terminal;
use crate::process::interrupt;
use crate::protocol::Task;
use crate::survey::Survey;
use crate::verify::options::VerifyOptions;

struct Limits {
    start: Duration,
    step: Duration,
}

pub fn measure(cli: &Cli, options: &VerifyOptions, mut record: Record) -> Result<(Survey, Record)> {
    let open_mpi = OpenMpi::find_for_job(cli.prefix())?;
    let scratch = tempfile::tempdir().context("cannot make a temporary folder (see TMPDIR)")?;
    let launch = Launch {
        open_mpi: &open_mpi,
        application: &cli.application,
        ranks: options.ranks,
        share_cores: true,
    };
    let mut limits = Limits {
        start: cli.timeout,
        step: options.hang_after,
    };
    record.progress.show("starting a job");
    while !record.tally.pending().is_empty() {
        let before = record.results();
        let task = Task::Verify {
            checks: record.tally.pending().iter().copied().collect(),
            failing_on_host: record.failing_on_host(),
            scratch: scratch.path().into(),
        };
        if follow(&launch, task, &limits, &mut record)? {
            // So that even a run in which every class hangs ends soon.
            limits.step = options.hang_after / 2;
        }
        ensure!(
            record.results() > before,
            "the job ended without trying anything"
        );
    }
    if options.bandwidth && record.obstacle.is_none() && record.few_gpus.is_none() {
        time_transfers(&launch, &limits, &mut record)?;
    }
    let observations = record.observations.values().cloned().collect();
    Ok((
        Survey::of_host(&open_mpi.library, Some(&open_mpi.mpirun), observations)?,
        record,
    ))
}

/// Runs one job under the user's settings, and another with the fallback on.
fn time_transfers(launch: &Launch, limits: &Limits, record: &mut Record) -> Result<()> {
    // The prediction is for the job that ran the checks.
    let observations = record.observations.clone();
    let has_failed = |class| record.tally.class(class) == Measured::Fails;
    let (direct, datatypes_work) = (!has_failed(Class::P2p), !has_failed(Class::Datatype));
    let own = Launch {
        ranks: 2,
        share_cores: thread::available_parallelism().is_ok_and(|cores| cores.get() == 1),
        ..*launch
    };
    let mut application = launch.application.clone();
    let stage = ["mpi_cuda_fallback", "stage"].map(String::from);
    application.mca.words.extend(stage);
    let staging = Launch {
        application: &application,
        ..own
    };
    let timed = follow(&own, Task::Bandwidth { direct }, limits, record).and_then(|_| {
        let task = Task::FallbackSpeed { datatypes_work };
        follow(&staging, task, limits, record)
    });
    interrupt::check()?;
    match (timed, &mut record.bandwidth) {
        (Ok(_), _) => {}
        (Err(error), Some(bandwidth)) => bandwidth.set_fallback(Err(format!("{error:#}"))),
        (Err(error), None) => {
            record.progress.show("");
            terminal::warn(&format!("cannot time transfers: {error:#}"));
        }
    }
    record.observations = observations;
    Ok(())
}

/// Runs one job to its end, and tells whether that was a hang.
fn follow(launch: &Launch, task: Task, limits: &Limits, record: &mut Record) -> Result<bool> {
    let mut job = Job::start(launch, task)?;
    record.begin_job();
    loop {
        let checking = record.ranks_started() == usize::from(launch.ranks)
            && !record.tally.pending().is_empty();
        let limit = if checking { limits.step } else { limits.start };
        match job.next(limit)? {
            News::Finished => return Ok(false),
            News::Event(rank, event) => match record.hear(rank, event) {
                Flow::Continue => {}
                Flow::Ended => return Ok(false),
                Flow::Unexpected(event) => return Err(job.failure(News::Event(rank, event), limit)),
            },
            news if record.ranks_started() == 0 => return Err(job.failure(news, limit)),
            News::Hung => {
                record.fail_current(HUNG);
                return Ok(true);
            }
            News::Died => {
                let said = job.stop().excerpt().into_iter().next();
                record.fail_current(
                    &said.map_or("aborted".into(), |line| format!("aborted: {line}")),
                );
                return Ok(false);
            }
        }
    }
}

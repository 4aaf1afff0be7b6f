//! Runs the checks as a rank of someone else's job, which may span hosts but cannot be started again.
//!
//! A thread on rank 0 listens to that rank. If a check ends or stalls the job, it prints what is
//! known and aborts.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow::{Break, Continue};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use rustix::process::getpid;
use verdict::Class;

use super::output;
use super::record::{Flow, Record};
use crate::cli::Cli;
use crate::joined::Joined;
use crate::open_mpi::Output;
use crate::process::Place;
use crate::process::hang_timer;
use crate::protocol::Event;
use crate::protocol::checks::{CHECKS, Check, RANKS};
use crate::rank::transfer::{Runner, bandwidth};
use crate::rank::{Gpus, Rank, fallback_speed, link};
use crate::survey::Survey;
use crate::verify::options::VerifyOptions;

/// The first transfers between hosts set up connections, and only one hang can be waited for.
const HANG_TIMER_FACTOR: u32 = 3;

pub fn run(cli: &'static Cli, options: &VerifyOptions, place: Place) -> Result<u8> {
    let fits = |size: i32| {
        ensure!(
            RANKS.contains(&size.into()),
            "verify needs {} to {} ranks, and this job has {size}",
            RANKS.start(),
            RANKS.end()
        );
        Ok(())
    };
    place.size.map(fits).transpose()?;
    let joined = Joined::start(cli, place, output::nothing_measured)?;
    fits(joined.rank.mpi.size)?;
    let survey = |joined: &mut Joined, has_gpu: bool| {
        joined.rank.try_cuda_ipc()?;
        if !has_gpu {
            observe::investigate(&mut joined.rank.observation.facts);
        }
        joined.gather()
    };
    let present = |survey, record| output::print(&survey, record, cli.format);
    measure(
        joined,
        options,
        Record::new(options.selection(), false),
        survey,
        present,
    )
}

/// Runs the checks of `record`, and ends MPI. Every rank first calls `survey`, which learns whether
/// there is a GPU. Rank 0's result goes to `present`, which gives the exit status.
pub fn measure(
    mut joined: Joined,
    options: &VerifyOptions,
    mut record: Record,
    survey: impl FnOnce(&mut Joined, bool) -> Result<Option<Survey>>,
    present: impl FnOnce(Survey, Record) -> Result<u8> + Send + 'static,
) -> Result<u8> {
    let is_first = joined.rank.mpi.rank == 0;
    record.begin_job();
    let is_io = |check: &Check| check.call.class() == Class::Io;
    record.tally.skip(is_io, "the ranks may share no folder");
    let checks = Vec::from_iter(record.tally.pending().iter().copied());
    let limit = options.hang_after * HANG_TIMER_FACTOR;
    let (speaker, listener) = UnixStream::pair()?;
    link::attach(is_first.then_some(speaker), hang_timer::longest(limit) * 2);
    let has_gpu = joined.rank.gpus()?.is_some();
    let survey = survey(&mut joined, has_gpu)?;

    let (stderr, printed) = UnixStream::pair()?;
    let stderr: OwnedFd = if is_first {
        stderr.into()
    } else {
        File::create("/dev/null")?.into()
    };
    let abort = joined.rank.mpi.abort_switch();
    let reporter = survey.map(|survey| {
        thread::spawn(move || {
            let finished = listen(listener, printed, limit, &mut record);
            let status = present(survey, record);
            if !finished {
                abort(*status.as_ref().unwrap_or(&2));
            }
            status
        })
    });
    if has_gpu && let Some(gpus) = joined.rank.gpus()? {
        with_stderr(&stderr, || {
            transfers(&joined.rank, gpus, &checks, options.bandwidth)
        })?;
    }
    link::send(&Event::Done);
    let status = reporter.map_or(Ok(0), |reporter| reporter.join().unwrap_or(Ok(2)));
    joined.rank.mpi.finalize()?;
    status
}

/// The timing comes before the checks that are likely to end the job.
fn transfers(rank: &Rank, gpus: Gpus, checks: &[usize], timed: bool) -> Result<()> {
    let mpi = &rank.mpi;
    let is_core = |index: &usize| {
        CHECKS[*index]
            .class
            .is_some_and(|class| Class::CORE.contains(&class))
    };
    let (core, others) = checks.split_at(checks.iter().take_while(|index| is_core(index)).count());
    let mut runner = Runner::new(mpi, gpus, Path::new(""))?;
    runner.run(core, &[])?;
    if timed && let Gpus::All(gpu) = gpus {
        bandwidth::run(mpi, gpu, !runner.has_failed(Class::P2p))?;
        let datatypes_work = !runner.has_failed(Class::Datatype);
        fallback_speed::run(mpi, gpu, &rank.observation.facts, datatypes_work)?;
    }
    runner.run(others, &[])
}

/// A hung transfer can print megabytes a second, which must not reach the user.
fn with_stderr(sink: &OwnedFd, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let stderr = rustix::io::dup(std::io::stderr())?;
    rustix::stdio::dup2_stderr(sink)?;
    let result = work();
    rustix::stdio::dup2_stderr(stderr)?;
    result
}

/// Settles every check, and tells whether the job came to its proper end.
fn listen(
    stream: UnixStream,
    mut printed: UnixStream,
    limit: Duration,
    record: &mut Record,
) -> bool {
    let _ = stream.set_read_timeout(Some(Duration::from_millis(10)));
    let _ = printed.set_nonblocking(true);
    let (mut reader, mut line) = (BufReader::new(stream), String::new());
    let mut output = Output::default();
    let finished = loop {
        let has_line = hang_timer::wait(limit, || {
            if reader.read_line(&mut line).is_ok() {
                return Break(true);
            }
            let mut bytes = Vec::new();
            let _ = Read::by_ref(&mut printed)
                .take(1 << 20)
                .read_to_end(&mut bytes);
            output.push(&bytes);
            match output.is_looping() {
                true => Break(false),
                false => Continue(vec![getpid()]),
            }
        });
        if has_line != Some(true) {
            record.fail_current("hung, or crashed on another rank");
            break false;
        }
        output.note_progress();
        match serde_json::from_str(&std::mem::take(&mut line)).map(|event| record.hear(0, event)) {
            Ok(Flow::Continue) => {}
            Ok(Flow::Unexpected(Event::Done)) => break true,
            _ => break false,
        }
    };
    record.close();
    finished
}

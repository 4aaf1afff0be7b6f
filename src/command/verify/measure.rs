//! Runs the checks in as few jobs as they allow: a new one starts only after a check ends the last.

use std::collections::HashMap;
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::tally::{Measured, Tally};
use crate::cli::{Application, VerifyOptions};
use crate::job::protocol::{Event, Order, Task};
use crate::job::{Job, Launch, News};
use crate::open_mpi::OpenMpi;
use crate::terminal::Progress;
use crate::transfer::bandwidth::Bandwidth;
use crate::transfer::checks::CHECKS;

pub struct Measurer<'a> {
    pub open_mpi: &'a OpenMpi,
    pub application: &'a Application,
    pub options: &'a VerifyOptions,
    pub start_limit: Duration,
    pub progress: Progress,
    pub tally: Tally,
    pub launches: usize,
    pub hangs: u32,
    /// Why there was no device memory to try anything on.
    pub no_device: Option<String>,
}

/// A check and its block size in bytes. Later steps compare greater.
type Step = (usize, usize);

impl Measurer<'_> {
    pub fn run_checks(&mut self, scratch: &Path) -> Result<()> {
        loop {
            let checks = self.tally.pending();
            if checks.is_empty() {
                return Ok(());
            }
            let job = self.launch(
                self.options.ranks,
                true,
                Task::Verify {
                    checks: checks.clone(),
                    scratch: scratch.into(),
                },
            )?;
            self.follow(job)?;
            if self.tally.pending() == checks {
                bail!("the job ended without trying anything");
            }
        }
    }

    pub fn time_transfers(&mut self, direct: bool) -> Result<Bandwidth> {
        let one_core = thread::available_parallelism().is_ok_and(|cores| cores.get() == 1);
        let mut job = self.launch(2, one_core, Task::Bandwidth { direct })?;
        let mut bandwidth = None;
        self.progress.show("timing transfers");
        loop {
            match job.next(self.start_limit)? {
                News::Event(_, Event::Working) => {}
                News::Event(_, Event::Timed(timed)) => bandwidth = Some(timed),
                News::Finished => {
                    return bandwidth.context("the job ended without timing anything");
                }
                news => {
                    return Err(job
                        .failure(news, self.start_limit)
                        .context("cannot time transfers"));
                }
            }
        }
    }

    fn launch(&mut self, ranks: u16, share_cores: bool, task: Task) -> Result<Job> {
        self.launches += 1;
        let order = Order {
            library: self.open_mpi.library.clone().into(),
            application: self.application.clone(),
            task,
        };
        Job::start(&Launch {
            open_mpi: self.open_mpi,
            ranks,
            share_cores,
            order,
        })
    }

    fn follow(&mut self, mut job: Job) -> Result<()> {
        let mut steps = HashMap::<usize, Step>::new();
        loop {
            let started = steps.len() == usize::from(self.options.ranks);
            let limit = if started {
                self.step_limit()
            } else {
                self.start_limit
            };
            let news = job.next(limit)?;
            let step = match &news {
                News::Event(rank, _) => steps.get(rank).copied(),
                _ => steps.values().max().copied(),
            };
            match (news, step) {
                (News::Finished, _) => return Ok(()),
                (News::Event(_, Event::NoDevice(why)), _) => {
                    self.tally.skip_the_rest(&why);
                    self.no_device = Some(why);
                }
                (News::Event(rank, Event::Trying { check, bytes }), _) => {
                    steps.insert(rank, (check, bytes));
                    self.show_progress(check);
                }
                (News::Event(_, Event::Passed(check)), _) => {
                    self.tally.record(check, Measured::Works, None)
                }
                (News::Event(_, Event::Skipped(why)), Some((check, _))) => {
                    self.tally.record(check, Measured::Skipped, Some(why))
                }
                (News::Event(_, Event::Failed(why)), Some(step)) => self.fail(step, &why),
                (News::Event(_, Event::Touched), Some(step)) => {
                    self.fail(step, "segmentation fault in the device buffer")
                }
                (News::Event(_, Event::Crashed(signal)), Some(step)) => {
                    let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
                    self.fail(step, &format!("crashed with {name}"));
                    return Ok(());
                }
                (News::Hung, Some(step)) => {
                    self.hangs += 1;
                    self.fail(step, "hung");
                    return Ok(());
                }
                (News::Died, Some(step)) => {
                    let said = job.stop().excerpt().into_iter().next().unwrap_or_default();
                    self.fail(
                        step,
                        format!("aborted: {said}").trim_end_matches([':', ' ']),
                    );
                    return Ok(());
                }
                (news, _) => return Err(job.failure(news, limit)),
            }
        }
    }

    /// After one hang the others get half the time, so that even a run in which every class hangs ends soon.
    fn step_limit(&self) -> Duration {
        self.options.hang_after / (1 + self.hangs.min(1))
    }

    fn fail(&mut self, (check, bytes): Step, why: &str) {
        self.tally.record(
            check,
            Measured::Fails,
            Some(format!("{why} ({})", super::size(bytes))),
        );
    }

    fn show_progress(&mut self, check: usize) {
        let (total, check) = (self.tally.total(), &CHECKS[check]);
        let number = (total - self.tally.pending().len() + 1).min(total);
        self.progress
            .show(&format!("check {number} of {total}: {}", check.name));
    }
}

//! Turns the ranks' events into results.

use std::collections::{BTreeMap, HashMap};

use verdict::{Answer, Code, Verdict};

use super::selection::Selection;
use super::tally::{Ending, Tally};
use crate::present::terminal::Progress;
use crate::protocol::checks::{CHECKS, Check};
use crate::protocol::{Bandwidth, Event, Observation, Step};

pub struct Record {
    pub tally: Tally,
    pub bandwidth: Option<Bandwidth>,
    /// Why there was nothing to try the checks on, and what that says about device buffers.
    pub obstacle: Option<(String, Answer)>,
    /// How many ranks had a GPU, if exclusive-process mode has kept others out.
    pub few_gpus: Option<usize>,
    pub launches: usize,
    /// The latest from each rank.
    pub observations: BTreeMap<u32, Observation>,
    pub progress: Progress,
    /// Whether a job that a check has ended is followed by another.
    relaunches: bool,
    /// Where each rank of the current job is.
    steps: HashMap<usize, Step>,
    /// The first check of the current job whose call has gone wrong, and so may have overrun the heap.
    corrupter: Option<usize>,
    /// How the controls have failed.
    host_failures: BTreeMap<usize, String>,
}

/// What an event means for the job that it came from.
pub enum Flow {
    Continue,
    /// A rank cannot go on.
    Ended,
    /// The event belongs to no check.
    Unexpected(Event),
}

impl Record {
    pub fn new(selection: Selection, relaunches: bool) -> Self {
        Self {
            tally: Tally::new(selection),
            bandwidth: None,
            obstacle: None,
            few_gpus: None,
            launches: 0,
            observations: BTreeMap::new(),
            progress: Progress::default(),
            relaunches,
            steps: HashMap::new(),
            corrupter: None,
            host_failures: BTreeMap::new(),
        }
    }

    /// Data that arrives amid errors of CUDA IPC is no yes.
    pub fn answer(&self, verdict: &Verdict) -> Answer {
        match &self.obstacle {
            Some((_, answer)) => *answer,
            None if has_ipc_errors(verdict) => self.tally.answer().and(Answer::Unknown),
            None => self.tally.answer(),
        }
    }

    pub fn begin_job(&mut self) {
        self.launches += 1;
        self.steps.clear();
        self.corrupter = None;
    }

    /// The checks that the next job is to run without a control. Where that of the first check of a
    /// class has failed, it stands for the whole class, which saves a job for each check.
    pub fn failing_on_host(&mut self) -> Vec<usize> {
        for (first, why) in self.host_failures.clone() {
            let first = &CHECKS[first];
            for &later in self.tally.pending() {
                if first.rules_out(&CHECKS[later], true) {
                    self.host_failures
                        .entry(later)
                        .or_insert_with(|| format!("{}: {why}", first.name));
                }
            }
        }
        self.host_failures.keys().copied().collect()
    }

    /// Grows with each job that gets anywhere.
    pub fn results(&self) -> usize {
        self.tally.ended() + self.host_failures.len()
    }

    /// Settles what is left when no job can follow.
    pub fn close(&mut self) {
        self.fail_current("fails on another rank");
        for (check, why) in self.host_failures.clone() {
            self.tally.record(check, Ending::FailsOnHost(why));
        }
        self.tally
            .skip(|_| true, "an earlier check has ended the job");
    }

    /// How many ranks of the current job have reached the checks.
    pub fn ranks_started(&self) -> usize {
        self.steps.len()
    }

    pub fn hear(&mut self, rank: usize, event: Event) -> Flow {
        let ends = matches!(
            event,
            Event::Aborting(_) | Event::Errored(_) | Event::Crashed(_)
        );
        match (event, self.steps.get(&rank).copied()) {
            (Event::Observed(seen), _) => _ = self.observations.insert(seen.facts.job.rank, *seen),
            (Event::Aborting(seen), _) => {
                self.observations = [(0, *seen)].into();
                self.give_up("MPI_Init aborts", Answer::No);
            }
            (Event::NoDevice(why), _) => self.give_up(&why, Answer::No),
            (Event::FewGpus(0), _) => {
                let why = "the GPU is in exclusive-process mode, and another process has it";
                self.give_up(why, Answer::Unknown);
            }
            (Event::FewGpus(ranks), _) => {
                self.few_gpus = Some(ranks);
                self.tally.skip(
                    Check::uses_window,
                    "a device window needs a GPU for each rank",
                );
            }
            (Event::NoMemory(kind, why), _) => self.tally.skip(|check| check.memory == kind, &why),
            (Event::Trying(step), last) => {
                // The ranks may not all be heard. One that leaves a check unpassed has learnt of a failure.
                if let Some(last) = last.filter(|last| !self.relaunches && last.check != step.check)
                {
                    self.fail(last, "fails on another rank");
                }
                self.steps.insert(rank, step);
                let (ended, name) = (self.tally.ended(), &CHECKS[step.check].name);
                let total = ended + self.tally.pending().len();
                self.progress.show(&format!(
                    "check {} of {total}: {name}",
                    total.min(ended + 1)
                ));
            }
            (Event::Passed(check), Some(step)) if step.fails_on_host => {
                self.tally
                    .record(check, Ending::WorksOnDeviceOnly(self.host_failure(check)));
            }
            (Event::Passed(check), _) => self.tally.record(check, Ending::Works),
            (Event::Absent(check), _) => self.tally.record(check, Ending::Absent),
            (Event::Timing, _) => {
                self.fail_current("fails on another rank");
                self.steps.clear();
                self.progress.show("timing transfers");
            }
            (Event::Timed(bandwidth), _) => self.bandwidth = Some(bandwidth),
            (Event::FallbackTimed(outcome), _) => {
                if let Some(bandwidth) = &mut self.bandwidth {
                    bandwidth.set_fallback(outcome);
                }
            }
            (Event::Failed(why), Some(step)) => {
                self.corrupter.get_or_insert(step.check);
                self.fail(step, &why);
            }
            (Event::Errored(why), Some(step)) => self.fail(step, &why),
            (Event::Touched, Some(step)) => {
                self.fail(step, "segmentation fault in the device buffer")
            }
            // A new job will show whether this check is to blame.
            (Event::Crashed(_), Some(step))
                if self.relaunches && self.corrupter.is_some_and(|check| check != step.check) => {}
            (Event::Crashed(signal), Some(step)) => {
                let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
                self.fail(step, &format!("crashed with {name}"));
            }
            (event, _) => return Flow::Unexpected(event),
        }
        if ends { Flow::Ended } else { Flow::Continue }
    }

    /// Blames the furthest step that any rank has started.
    pub fn fail_current(&mut self, why: &str) {
        if let Some(step) = self.steps.values().max().copied() {
            self.fail(step, why);
        }
    }

    fn give_up(&mut self, why: &str, answer: Answer) {
        self.tally.skip(|_| true, why);
        self.obstacle.get_or_insert((why.into(), answer));
    }

    fn fail(&mut self, step: Step, why: &str) {
        let why = format!("{why} ({})", size(step.bytes));
        if !step.on_device {
            self.host_failures.entry(step.check).or_insert(why);
        } else if step.fails_on_host {
            self.tally.record(
                step.check,
                Ending::FailsOnHost(self.host_failure(step.check)),
            );
        } else {
            self.tally
                .record(step.check, Ending::Fails(why, step.bytes));
        }
    }

    fn host_failure(&self, check: usize) -> String {
        self.host_failures
            .get(&check)
            .map_or("on another rank", String::as_str)
            .into()
    }
}

pub fn has_ipc_errors(verdict: &Verdict) -> bool {
    let mut findings = verdict.findings.iter();
    findings.any(|finding| finding.code == Code::CudaIpcUnavailable && !finding.affects.is_empty())
}

pub fn size(bytes: usize) -> String {
    match bytes {
        ..0x400 => format!("{bytes} B"),
        0x400..0x10_0000 => format!("{} KiB", bytes >> 10),
        _ => format!("{} MiB", bytes >> 20),
    }
}

//! Turns the ranks' events into results.

use std::collections::{BTreeMap, HashMap};

use super::tally::{ABSENT, Measured, Tally};
use crate::present::terminal::Progress;
use crate::protocol::Bandwidth;
use crate::protocol::Event;
use crate::protocol::Observation;
use crate::rank::transfer::checks::CHECKS;

/// A check and its block size in bytes. Later steps compare greater.
type Step = (usize, usize);

pub struct Record {
    pub tally: Tally,
    pub bandwidth: Option<Bandwidth>,
    /// Why there was nothing to try the checks on.
    pub obstacle: Option<String>,
    pub launches: usize,
    /// The latest from each rank.
    pub observations: BTreeMap<u32, Observation>,
    /// Where each rank of the current job is.
    steps: HashMap<usize, Step>,
    /// The last block size of each check that has been started.
    tried: BTreeMap<usize, usize>,
    pub progress: Progress,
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
    pub fn new(gaps: bool) -> Self {
        Self {
            tally: Tally::new(|class| class.is_some() || gaps),
            bandwidth: None,
            obstacle: None,
            launches: 0,
            observations: BTreeMap::new(),
            steps: HashMap::new(),
            tried: BTreeMap::new(),
            progress: Progress::default(),
        }
    }

    pub fn begin_job(&mut self) {
        self.launches += 1;
        self.steps.clear();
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
                self.give_up("MPI_Init aborts".into());
            }
            (Event::NoDevice(why), _) => self.give_up(why),
            (Event::Trying { check, bytes }, _) => {
                self.steps.insert(rank, (check, bytes));
                self.tried.insert(check, bytes);
                let total = self.tally.total();
                let number = total.min(total - self.tally.pending().len() + 1);
                self.progress.show(&format!(
                    "check {number} of {total}: {}",
                    CHECKS[check].name
                ));
            }
            (Event::Passed(check), _) => self.tally.record(check, Measured::Works, None),
            (Event::Timing, _) => {
                self.steps.clear();
                self.progress.show("timing transfers");
            }
            (Event::Timed(bandwidth), _) => self.bandwidth = Some(bandwidth),
            (Event::Absent, Some((check, _))) => {
                self.tally
                    .record(check, Measured::Skipped, Some(ABSENT.into()))
            }
            (Event::Failed(why) | Event::Errored(why), Some(step)) => self.fail(step, &why),
            (Event::Touched, Some(step)) => {
                self.fail(step, "segmentation fault in the device buffer")
            }
            (Event::Crashed(signal), Some(step)) => {
                let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
                self.fail(step, &format!("crashed with {name}"));
            }
            (event, _) => return Flow::Unexpected(event),
        }
        if ends { Flow::Ended } else { Flow::Continue }
    }

    /// Blames the furthest check that any rank has started.
    pub fn fail_current(&mut self, why: &str) {
        if let Some(step) = self.steps.values().max().copied() {
            self.fail(step, why);
        }
    }

    /// For when only one rank is heard: a check that it has left without passing has failed elsewhere.
    pub fn fail_unsettled(&mut self) {
        for step in self.tried.clone() {
            self.fail(step, "fails on another rank");
        }
    }

    fn give_up(&mut self, why: String) {
        self.tally.skip_the_rest(&why);
        self.obstacle.get_or_insert(why);
    }

    fn fail(&mut self, (check, bytes): Step, why: &str) {
        self.tally.record(
            check,
            Measured::Fails,
            Some(format!("{why} ({})", super::text::size(bytes))),
        );
    }
}

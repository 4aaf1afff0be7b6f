//! The result of each check, built up from what the ranks of one job after another report.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use verdict::calls::Coverage;
use verdict::{Answer, Class, MemoryKind};

use super::selection::Selection;
use crate::protocol::checks::{CHECKS, Check};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Measured {
    Works,
    Fails,
    Skipped,
}

impl Measured {
    pub fn answer(self) -> Answer {
        match self {
            Self::Works => Answer::Yes,
            Self::Fails => Answer::No,
            Self::Skipped => Answer::Unknown,
        }
    }
}

/// How the reason begins where a check has hung.
pub const HUNG: &str = "hung";

/// How a check has ended.
#[derive(Clone)]
pub enum Ending {
    Works,
    /// On device memory, with blocks of this size.
    Fails(String, usize),
    /// Although its control has failed in this way.
    WorksOnDeviceOnly(String),
    /// The control has failed too, so device memory is not to blame.
    FailsOnHost(String),
    /// Its control would only hang, as that of an earlier check has.
    WouldHangOnHost(String),
    /// The library lacks the function.
    Absent,
    NotTried(String),
}

#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    pub check: &'static Check,
    pub ending: &'a Ending,
}

impl Outcome<'_> {
    pub fn result(self) -> Measured {
        match self.ending {
            Ending::Works | Ending::WorksOnDeviceOnly(_) => Measured::Works,
            Ending::Fails(..) => Measured::Fails,
            _ => Measured::Skipped,
        }
    }

    /// The result on host memory.
    pub fn control(self) -> Measured {
        match self.ending {
            Ending::Works | Ending::Fails(..) => Measured::Works,
            Ending::FailsOnHost(_) | Ending::WorksOnDeviceOnly(_) => Measured::Fails,
            Ending::Absent | Ending::NotTried(_) | Ending::WouldHangOnHost(_) => Measured::Skipped,
        }
    }

    pub fn detail(self) -> Option<String> {
        match self.ending {
            Ending::Works => None,
            Ending::Fails(why, _) | Ending::NotTried(why) | Ending::WouldHangOnHost(why) => {
                Some(why.clone())
            }
            Ending::FailsOnHost(why) | Ending::WorksOnDeviceOnly(why) => {
                Some(format!("fails on host memory: {why}"))
            }
            Ending::Absent => Some("this Open MPI lacks the call".into()),
        }
    }

    /// For the size at which it has failed, or else the worst for any of its sizes.
    pub fn predicted(self, coverage: &Coverage) -> Answer {
        let sizes = match self.ending {
            Ending::Fails(_, bytes) => std::slice::from_ref(bytes),
            _ => self.check.sizes,
        };
        let judge = |&bytes| {
            coverage
                .judge_on(
                    self.check.memory,
                    self.check.call,
                    &self.check.arguments(bytes),
                )
                .answer
        };
        sizes.iter().map(judge).fold(Answer::Yes, Answer::and)
    }

    pub fn belies(self, coverage: &Coverage) -> bool {
        self.result() == Measured::Fails && self.predicted(coverage) == Answer::Yes
    }
}

/// Checks are known by their place in [`CHECKS`].
pub struct Tally {
    pub selection: Selection,
    pending: BTreeSet<usize>,
    ended: BTreeMap<usize, Ending>,
}

impl Tally {
    pub fn new(selection: Selection) -> Self {
        let pending = (0..CHECKS.len())
            .filter(|&index| selection.includes(&CHECKS[index]))
            .collect();
        Self {
            selection,
            pending,
            ended: BTreeMap::new(),
        }
    }

    pub fn pending(&self) -> &BTreeSet<usize> {
        &self.pending
    }

    pub fn ended(&self) -> usize {
        self.ended.len()
    }

    /// The first word on a check stands: what follows a failure is only its consequence.
    pub fn record(&mut self, index: usize, ending: Ending) {
        if !self.pending.remove(&index) {
            return;
        }
        let (check, on_host) = (&CHECKS[index], matches!(ending, Ending::FailsOnHost(_)));
        if on_host || matches!(ending, Ending::Fails(..)) {
            let why = format!(
                "{} has failed{}",
                check.name,
                if on_host { " on host memory" } else { "" }
            );
            let later = self.pending.range(index..).copied();
            for later in
                Vec::from_iter(later.filter(|&later| check.rules_out(&CHECKS[later], on_host)))
            {
                self.record(later, Ending::NotTried(why.clone()));
            }
        }
        // Where Open MPI cannot send such a datatype at all, each of the others would cost a job.
        if check.needs_packing()
            && matches!(&ending, Ending::FailsOnHost(why) if why.starts_with(HUNG))
        {
            let why = format!("{} has hung on host memory", check.name);
            for other in self.pending.clone() {
                if CHECKS[other].needs_packing() {
                    self.record(other, Ending::WouldHangOnHost(why.clone()));
                }
            }
        }
        self.ended.insert(index, ending);
    }

    pub fn skip(&mut self, which: impl Fn(&Check) -> bool, why: &str) {
        for index in self.pending.clone() {
            if which(&CHECKS[index]) {
                self.record(index, Ending::NotTried(why.into()));
            }
        }
    }

    pub fn outcomes(&self) -> impl Iterator<Item = Outcome<'_>> + Clone {
        self.ended.iter().map(|(&index, ending)| Outcome {
            check: &CHECKS[index],
            ending,
        })
    }

    /// The check that stands for a class, or `None` if none of the class was asked for.
    pub fn representative(&self, class: Class) -> Option<Outcome<'_>> {
        worst(
            self.outcomes()
                .filter(|outcome| outcome.check.class == Some(class)),
        )
    }

    /// That some of its functions work says too little about a class.
    pub fn class(&self, class: Class) -> Measured {
        match self.representative(class).map(Outcome::result) {
            Some(Measured::Works) if self.selection.covers(class) => Measured::Works,
            Some(Measured::Fails) => Measured::Fails,
            _ => Measured::Skipped,
        }
    }

    /// The check that stands for a kind of memory, or `None` if that kind was not asked for.
    pub fn on_memory(&self, kind: MemoryKind) -> Option<Outcome<'_>> {
        if !self.selection.covers_memory(kind) {
            return None;
        }
        match kind {
            MemoryKind::Plain => worst(
                Class::CORE
                    .into_iter()
                    .filter_map(|class| self.representative(class)),
            ),
            _ => worst(
                self.outcomes()
                    .filter(|outcome| outcome.check.memory == kind),
            ),
        }
    }

    /// Whether what was asked about works.
    pub fn answer(&self) -> Answer {
        let counted = self
            .outcomes()
            .filter(|outcome| self.selection.counts(outcome.check));
        let of = |class| {
            worst(
                counted
                    .clone()
                    .filter(|outcome| outcome.check.nearest_class() == class),
            )
        };
        let answers = Class::ALL
            .into_iter()
            .filter_map(of)
            .map(|outcome| outcome.result().answer());
        answers.min().unwrap_or(Answer::Unknown)
    }
}

/// A call that the library lacks, or that fails on host memory, stands for nothing but itself.
fn worst<'a>(outcomes: impl Iterator<Item = Outcome<'a>>) -> Option<Outcome<'a>> {
    outcomes.min_by_key(|outcome| match outcome.ending {
        Ending::Fails(..) => 0,
        Ending::FailsOnHost(_) if outcome.check.leads => 1,
        Ending::NotTried(_) => 2,
        Ending::Works | Ending::WorksOnDeviceOnly(_) => 3,
        Ending::FailsOnHost(_) | Ending::WouldHangOnHost(_) => 4,
        Ending::Absent => 5,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The result of the class p2p when its checks start like this, and the rest end alike.
    fn p2p(start: &[Ending], rest: Ending) -> Measured {
        let mut tally = Tally::new(Selection::default());
        for (index, ending) in start.iter().enumerate() {
            tally.record(index, ending.clone());
        }
        for index in tally.pending().clone() {
            tally.record(index, rest.clone());
        }
        tally.class(Class::P2p)
    }

    #[test]
    fn a_class_works_only_if_every_call_that_works_on_host_memory_does() {
        use Ending::{Absent, Fails, FailsOnHost, NotTried, Works};
        let why = String::new;
        assert_eq!(p2p(&[], Works), Measured::Works);
        assert_eq!(
            p2p(&[Works, Absent, FailsOnHost(why())], Works),
            Measured::Works
        );
        assert_eq!(p2p(&[Works], NotTried(why())), Measured::Skipped);
        assert_eq!(p2p(&[Works, Fails(why(), 32)], Works), Measured::Fails);
        assert_eq!(p2p(&[FailsOnHost(why())], Works), Measured::Skipped);
        assert_eq!(p2p(&[], Absent), Measured::Skipped);
    }
}

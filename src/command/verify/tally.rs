//! The result of each check, built up from what the ranks of one job after another report.

use std::collections::BTreeMap;

use serde::Serialize;
use verdict::{Answer, Class};

use crate::rank::transfer::checks::CHECKS;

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

#[derive(Serialize)]
pub struct Outcome {
    pub name: &'static str,
    pub class: Option<Class>,
    pub result: Measured,
    pub detail: Option<String>,
}

/// The detail of a check whose call the library does not have.
pub const ABSENT: &str = "this Open MPI lacks the call";

/// Checks by their place in the table; `None` while still to be run.
pub struct Tally(BTreeMap<usize, Option<Outcome>>);

impl Tally {
    pub fn new(wanted: impl Fn(Option<Class>) -> bool) -> Self {
        Self(
            (0..CHECKS.len())
                .filter(|&index| wanted(CHECKS[index].class))
                .map(|index| (index, None))
                .collect(),
        )
    }

    pub fn pending(&self) -> Vec<usize> {
        self.0
            .iter()
            .filter(|(_, outcome)| outcome.is_none())
            .map(|(&index, _)| index)
            .collect()
    }

    pub fn total(&self) -> usize {
        self.0.len()
    }

    /// The first word on a check stands: what follows a failure is only its consequence.
    pub fn record(&mut self, index: usize, result: Measured, detail: Option<String>) {
        let check = &CHECKS[index];
        if let Some(slot @ None) = self.0.get_mut(&index) {
            *slot = Some(Outcome {
                name: check.name,
                class: check.class,
                result,
                detail,
            });
        }
        if result == Measured::Fails && check.class.is_some() {
            for later in self.pending() {
                if later > index && CHECKS[later].class == check.class {
                    self.record(
                        later,
                        Measured::Skipped,
                        Some(format!("{} has failed", check.name)),
                    );
                }
            }
        }
    }

    pub fn skip_the_rest(&mut self, why: &str) {
        for index in self.pending() {
            self.record(index, Measured::Skipped, Some(why.to_owned()));
        }
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.0.values().flatten()
    }

    /// The check that stands for a class: the one that failed, else one that was skipped.
    /// A class works if there is none, since a call that the library lacks does not count.
    pub fn culprit(&self, class: Class) -> Option<&Outcome> {
        let with = |result| {
            self.outcomes().find(|outcome| {
                outcome.class == Some(class)
                    && outcome.result == result
                    && outcome.detail.as_deref() != Some(ABSENT)
            })
        };
        with(Measured::Fails).or_else(|| with(Measured::Skipped))
    }

    pub fn class(&self, class: Class) -> Measured {
        self.culprit(class)
            .map_or(Measured::Works, |outcome| outcome.result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The result of the class p2p when its checks start like this, and the job then ends.
    fn p2p(start: &[(Measured, Option<&str>)], rest: Measured) -> Measured {
        let mut tally = Tally::new(|class| class == Some(Class::P2p));
        for (index, (result, detail)) in start.iter().enumerate() {
            tally.record(index, *result, detail.map(Into::into));
        }
        tally
            .pending()
            .into_iter()
            .for_each(|index| tally.record(index, rest, None));
        tally.class(Class::P2p)
    }

    #[test]
    fn a_class_works_only_if_every_call_that_the_library_has_does() {
        use Measured::{Fails, Skipped, Works};
        assert_eq!(p2p(&[], Works), Works);
        assert_eq!(p2p(&[(Skipped, Some(ABSENT))], Works), Works);
        assert_eq!(p2p(&[(Works, None)], Skipped), Skipped);
        assert_eq!(p2p(&[(Works, None), (Fails, None)], Works), Fails);
    }
}

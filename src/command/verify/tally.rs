//! The result of each check, built up from what the ranks of one job after another report.

use std::collections::BTreeMap;

use crate::Class;
use serde::Serialize;

use crate::transfer::checks::CHECKS;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Measured {
    Works,
    Fails,
    Skipped,
}

#[derive(Serialize)]
pub struct Outcome {
    pub name: &'static str,
    pub class: Option<Class>,
    pub result: Measured,
    pub detail: Option<String>,
}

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

    pub fn failure(&self, class: Class) -> Option<&Outcome> {
        self.outcomes()
            .find(|outcome| outcome.class == Some(class) && outcome.result == Measured::Fails)
    }

    /// A class works if all its checks do, apart from those of calls that the library lacks.
    pub fn class(&self, class: Class) -> Measured {
        if self.failure(class).is_some() {
            return Measured::Fails;
        }
        let mut results = self
            .outcomes()
            .filter(|outcome| outcome.class == Some(class))
            .map(|outcome| outcome.result);
        if results.any(|result| result == Measured::Works) {
            Measured::Works
        } else {
            Measured::Skipped
        }
    }
}

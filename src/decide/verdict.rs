//! The answer.

use super::{Code, Contestant, Finding, Severity};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::{Display, EnumCount, EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

/// Ordered so that the lesser of two answers is the answer to both together.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    No,
    Unknown,
    Yes,
}

impl Answer {
    pub fn and(self, other: Self) -> Self {
        self.min(other)
    }

    /// The answer when either of two things may turn out to apply.
    pub fn either(self, other: Self) -> Self {
        if self == other { self } else { Self::Unknown }
    }

    pub fn known(self) -> Option<bool> {
        (self != Self::Unknown).then_some(self == Self::Yes)
    }
}

impl From<bool> for Answer {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

/// Operations that work or fail together. `docs/variables.md` lists the calls in each.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumCount,
    EnumIter,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    P2p,
    Datatype,
    Coll,
    Reduce,
    Ireduce,
    Rma,
    Accumulate,
    Io,
}

impl Class {
    /// What "CUDA-aware" means.
    pub const CORE: [Self; 4] = [Self::P2p, Self::Datatype, Self::Coll, Self::Reduce];

    pub fn description(self) -> &'static str {
        match self {
            Self::P2p => "contiguous send and receive",
            Self::Datatype => "non-contiguous datatypes",
            Self::Coll => "collectives that only move data",
            Self::Reduce => "blocking reductions",
            Self::Ireduce => "non-blocking and persistent reductions",
            Self::Rma => "Put and Get on a device window",
            Self::Accumulate => "Accumulate on a device window",
            Self::Io => "MPI-IO",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub operations: BTreeMap<Class, Answer>,
    /// The winner's name, `none` or `unknown`.
    pub pml: String,
    /// What carries device data, `none` or `unknown`.
    pub path: String,
    pub contest: Vec<Contestant>,
    /// Weightiest first.
    pub findings: Vec<Finding>,
}

impl Verdict {
    pub fn unknown(why: Finding) -> Self {
        Self {
            operations: Class::iter()
                .map(|class| (class, Answer::Unknown))
                .collect(),
            pml: "unknown".into(),
            path: "unknown".into(),
            contest: Vec::new(),
            findings: vec![why],
        }
    }

    /// The verdict before MPI has started.
    pub fn pending() -> Self {
        Self::unknown(Finding::new(
            Code::MpiNotStarted,
            "MPI has not finished starting",
        ))
    }

    pub fn answer(&self, class: Class) -> Answer {
        self.operations
            .get(&class)
            .copied()
            .unwrap_or(Answer::Unknown)
    }

    /// Whether all of these classes work.
    pub fn all(&self, classes: &[Class]) -> Answer {
        classes
            .iter()
            .map(|class| self.answer(*class))
            .fold(Answer::Yes, Answer::and)
    }

    pub fn support(&self) -> Answer {
        self.all(&Class::CORE)
    }

    /// The findings that say why one of these classes has `answer`, a no or an unknown.
    pub fn causes(&self, classes: &[Class], answer: Answer) -> Vec<&Finding> {
        let affected: Vec<Class> = classes
            .iter()
            .copied()
            .filter(|class| self.answer(*class) == answer)
            .collect();
        let bears =
            |finding: &&Finding| finding.affects.iter().any(|class| affected.contains(class));
        self.findings.iter().filter(bears).collect()
    }

    /// The findings that are more than notes.
    pub fn problems(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| finding.severity != Severity::Note)
    }
}

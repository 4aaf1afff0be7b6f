//! The answer.

use crate::calls::Coverage;
use crate::{Answer, Class, Code, Finding, MemoryKind, Severity};
use facts::Map;
use serde::{Deserialize, Serialize};
use strum::{EnumCount, IntoEnumIterator};

/// How one PML fared in selection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PmlResult {
    pub name: String,
    pub priority: Option<i32>,
    /// `None` for the winner.
    pub lost_because: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub operations: Map<Class, Answer>,
    /// The answer for each call, given its arguments.
    pub coverage: Coverage,
    /// What Open MPI and its libraries can do by themselves, without the fallback.
    pub native: Coverage,
    /// Whether the core classes work on each kind of memory, in the order of [`MemoryKind::ALL`].
    pub memory: [Answer; MemoryKind::COUNT],
    /// The winner's name, `none` or `unknown`.
    pub pml: String,
    /// What carries device data, `none` or `unknown`.
    pub path: String,
    pub pml_selection: Vec<PmlResult>,
    /// Weightiest first.
    pub findings: Vec<Finding>,
}

impl Verdict {
    pub fn unknown(why: Finding) -> Self {
        Self {
            operations: Class::iter()
                .map(|class| (class, Answer::Unknown))
                .collect(),
            coverage: Coverage::UNKNOWN,
            native: Coverage::UNKNOWN,
            memory: [Answer::Unknown; _],
            pml: "unknown".into(),
            path: "unknown".into(),
            pml_selection: Vec::new(),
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

    /// Puts the findings in their order, after some were added.
    pub fn sort_findings(&mut self) {
        facts::sort_short_list(&mut self.findings, |finding| {
            (finding.severity, finding.code)
        });
    }

    pub fn answer(&self, class: Class) -> Answer {
        self.operations
            .get(&class)
            .copied()
            .unwrap_or(Answer::Unknown)
    }

    pub fn on_memory(&self, kind: MemoryKind) -> Answer {
        self.memory[kind as usize]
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

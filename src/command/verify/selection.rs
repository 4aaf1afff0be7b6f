//! Which checks to run.

use std::str::FromStr;

use verdict::calls::Call;
use verdict::{Class, MemoryKind};

use crate::protocol::checks::Check;

/// An entry of `--only`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Class(Class),
    Function(Call),
    Memory(MemoryKind),
}

impl FromStr for Subject {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let class = typed.trim().parse().map(Self::Class);
        class
            .or_else(|_| typed.trim().parse().map(Self::Memory))
            .or_else(|_| typed.parse().map(Self::Function))
            .map_err(|_| {
                let classes = Class::ALL.map(<&str>::from).join(", ");
                let kinds = MemoryKind::ALL.map(<&str>::from).join(", ");
                format!("it is neither a class ({classes}), nor a kind of memory ({kinds}), nor an MPI function that takes a buffer")
            })
    }
}

#[derive(Clone, Default)]
pub struct Selection {
    /// Empty for everything.
    pub only: Vec<Subject>,
    pub gaps: bool,
}

impl Selection {
    pub fn includes(&self, check: &Check) -> bool {
        if check.memory != MemoryKind::Plain {
            return self.covers_memory(check.memory);
        }
        let is_wanted = self.covers(check.nearest_class()) || self.names_function(check);
        is_wanted && (check.by_default || self.gaps)
            || self.names_function(check) && check.is_plainest()
    }

    /// Whether the answer, and so the exit status, depends on this check.
    pub fn counts(&self, check: &Check) -> bool {
        match check.class {
            Some(class) if self.only.is_empty() => Class::CORE.contains(&class),
            Some(_) => true,
            None if check.memory != MemoryKind::Plain => !self.only.is_empty(),
            None => self.names_function(check) && check.is_plainest(),
        }
    }

    /// Whether the whole of `class` is tried.
    pub fn covers(&self, class: Class) -> bool {
        self.only.is_empty()
            || self.only.contains(&Subject::Class(class))
            || Class::CORE.contains(&class)
                && self.only.contains(&Subject::Memory(MemoryKind::Plain))
    }

    /// Whether every check that stands for this kind of memory is tried.
    pub fn covers_memory(&self, kind: MemoryKind) -> bool {
        match kind {
            MemoryKind::Plain => Class::CORE.into_iter().all(|class| self.covers(class)),
            _ => self.only.is_empty() || self.only.contains(&Subject::Memory(kind)),
        }
    }

    pub fn names_function(&self, check: &Check) -> bool {
        self.only.contains(&Subject::Function(check.call))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::checks::CHECKS;

    #[test]
    fn a_bare_word_is_a_class_before_it_is_a_function() {
        assert_eq!(" Reduce ".parse(), Ok(Subject::Class(Class::Reduce)));
        assert_eq!(
            "mpi_reduce".parse(),
            Ok(Subject::Function("MPI_Reduce".parse().unwrap()))
        );
        assert!("MPI_Barrier".parse::<Subject>().is_err());
    }

    #[test]
    fn any_function_can_be_tried_alone() {
        for call in Call::all() {
            let selection = Selection {
                only: vec![Subject::Function(call)],
                gaps: false,
            };
            let chosen: Vec<_> = CHECKS
                .iter()
                .filter(|check| selection.includes(check))
                .collect();
            assert!(chosen.iter().all(|check| check.call == call), "{call}");
            assert!(chosen.iter().any(|check| selection.counts(check)), "{call}");
        }
    }
}

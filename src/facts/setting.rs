//! A setting and where it came from.

use crate::List;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub name: String,
    pub value: String,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    Default,
    /// Also `mpirun --mca`, which reaches a process as environment.
    Environment,
    /// `FILE:LINE`.
    File(String),
    /// `FILE:LINE` in the override file, which nothing else can beat.
    Override(String),
    /// Written by the program, through MPI_T.
    Program,
}

impl Setting {
    pub fn new(name: &str, value: &str, source: Source) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            source,
        }
    }

    pub fn list(&self) -> List<'_> {
        List::parse(&self.value)
    }

    /// A list as it was probably meant: in lower case, and without spaces, quotes or a comment
    /// after it, all of which Open MPI's parameter files keep in the value.
    pub fn tidied(&self) -> Self {
        let list = self.value.split(['#', '/']).next().unwrap_or_default();
        let words = list.split(|c: char| matches!(c, ',' | '"' | '\'') || c.is_whitespace());
        let words = words.take_while(|word| !word.starts_with(';'));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let value = words.join(",").replace("^,", "^").to_ascii_lowercase();
        Self {
            value,
            ..self.clone()
        }
    }

    pub fn flag(&self) -> Option<bool> {
        parse_flag(&self.value)
    }

    pub fn number(&self) -> Option<i32> {
        self.value.trim().parse().ok()
    }

    pub fn is_set(&self) -> bool {
        self.source != Source::Default
    }

    /// MCA parameters are the lower-case names.
    pub fn is_mca(&self) -> bool {
        self.name.starts_with(|c: char| c.is_ascii_lowercase())
    }

    /// The environment variable that sets it.
    pub fn variable(&self) -> String {
        match self.is_mca() {
            true => ["OMPI_MCA_", &self.name].concat(),
            false => self.name.clone(),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.name, self.value)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Default => out.write_str("default"),
            Self::Environment => out.write_str("environment"),
            Self::File(place) => out.write_str(place),
            Self::Override(place) => write!(out, "{place} (override file)"),
            Self::Program => out.write_str("set by the program"),
        }
    }
}

/// A yes or no, as people type it.
pub fn parse_flag(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "on" | "enabled" => Some(true),
        "false" | "f" | "no" | "n" | "off" | "disabled" => Some(false),
        other => other.parse::<i64>().ok().map(|number| number != 0),
    }
}

#[cfg(test)]
mod tests {
    use super::{Setting, Source, parse_flag};

    #[test]
    fn a_list_is_tidied_as_it_was_meant() {
        for typed in [
            "^ sm, TCP",
            "^sm,tcp\r",
            "\"^sm,tcp\"",
            "^sm,tcp # CPU jobs, mostly",
            "^sm,tcp#old",
            "^sm,tcp ; CPU jobs",
            "^sm,tcp // CPU jobs",
        ] {
            let setting = Setting::new("btl", typed, Source::Environment);
            assert_eq!(setting.tidied().value, "^sm,tcp", "{typed}");
        }
    }

    #[test]
    fn flags_read_as_people_type_them() {
        for yes in ["1", " YES ", "True", "on", "y", "2"] {
            assert_eq!(parse_flag(yes), Some(true), "{yes}");
        }
        for no in ["0", "No", "FALSE\r", "off", "n"] {
            assert_eq!(parse_flag(no), Some(false), "{no}");
        }
        assert_eq!(parse_flag("maybe"), None);
    }
}

//! Lists such as `btl = self,tcp` and `UCX_TLS=^cuda`.

use std::fmt;

/// Names to use, or with a leading `^` names to leave out. An empty list admits everything.
///
/// Names are compared exactly, spaces and letter case included, since Open MPI and UCX do so too.
#[derive(Clone, Debug, PartialEq)]
pub struct List<'a> {
    pub negated: bool,
    pub names: Vec<&'a str>,
}

impl<'a> List<'a> {
    pub fn parse(text: &'a str) -> Self {
        let names = text
            .trim_start_matches('^')
            .split(',')
            .filter(|name| !name.is_empty());
        Self {
            negated: text.starts_with('^'),
            names: names.collect(),
        }
    }

    pub fn admits(&self, name: &str) -> bool {
        self.admits_any(&[name])
    }

    /// For a thing that has several names, any of which selects it.
    pub fn admits_any(&self, aliases: &[&str]) -> bool {
        let listed = self.names.iter().any(|name| aliases.contains(name));
        self.names.is_empty() || listed != self.negated
    }

    /// The nearest list that admits the thing, which is added under its first name.
    pub fn admitting(mut self, aliases: &[&'a str]) -> Self {
        if self.negated {
            self.names.retain(|name| !aliases.contains(name));
        } else if !self.admits_any(aliases) {
            self.names.push(aliases[0]);
        }
        self
    }

    /// The nearest list that leaves `name` out.
    pub fn excluding(mut self, name: &'a str) -> Self {
        if !self.negated {
            self.names.retain(|listed| *listed != name);
        }
        self.negated |= self.names.is_empty();
        if self.negated && !self.names.contains(&name) {
            self.names.push(name);
        }
        self
    }
}

impl fmt::Display for List<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.negated && !self.names.is_empty() {
            "^"
        } else {
            ""
        };
        write!(out, "{sign}{}", self.names.join(","))
    }
}

//! Release numbers, and the series of Open MPI whose source we have read.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Major, minor and release number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// Reads `4.1.7rc1` and the like.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(str::parse);
        let mut next = || numbers.next()?.ok();
        Some(Self(next()?, next()?, next()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// The releases of Open MPI that share one binary interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Series {
    V4_0,
    V4_1,
    V5_0,
    /// 6.0, and the development branch that calls itself 6.1.
    V6,
}

impl Series {
    /// `None` for a release whose internals we do not know.
    pub fn of(version: Version) -> Option<Self> {
        match version {
            Version(4, 0, _) => Some(Self::V4_0),
            Version(4, 1, _) => Some(Self::V4_1),
            Version(5, 0, _) => Some(Self::V5_0),
            Version(6, 0 | 1, _) => Some(Self::V6),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn a_version_ignores_its_suffix() {
        assert_eq!(Version::parse("4.1.7rc1"), Some(Version(4, 1, 7)));
        assert_eq!(Version::parse("5.0.10, package"), Some(Version(5, 0, 10)));
        assert_eq!(Version::parse("5.0"), None);
        assert_eq!(Version::parse("gitclone"), None);
    }

    #[test]
    fn fuzzed_versions_are_refused_or_read_back() {
        fuzz::with_tokens(&[".", ".", "5", "0", "rc", ","], |text| {
            if let Some(version) = Version::parse(text) {
                assert_eq!(Version::parse(&version.to_string()), Some(version));
            }
        });
    }
}

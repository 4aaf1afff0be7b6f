//! Yes, no or unknown.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

/// Ordered so that the lesser of two answers is the answer to both together.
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
    IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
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

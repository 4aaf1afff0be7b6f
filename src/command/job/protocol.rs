//! What the command and its ranks say to each other, as one JSON value a line.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::cli::Application;
use crate::transfer::bandwidth::Bandwidth;

/// Sent to each rank when it connects.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub library: OsString,
    pub application: Application,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Run these entries of the table of checks, with files in `scratch`.
    Verify {
        checks: Vec<usize>,
        scratch: OsString,
    },
    /// Time transfers; those straight from the device only if `direct`.
    Bandwidth { direct: bool },
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    /// The rank cannot do its task at all.
    Refused(String),
    /// MPI is up, but there is no device memory to try it on.
    NoDevice(String),
    /// The rank starts a check with blocks of this size.
    Trying {
        check: usize,
        bytes: usize,
    },
    /// The rank's current check has failed.
    Failed(String),
    /// The rank's current check cannot be tried.
    Skipped(String),
    /// Host code has read or written the device buffer in the rank's current check.
    Touched,
    /// Every rank has passed this check at every size.
    Passed(usize),
    /// The rank is still making headway.
    Working,
    Timed(Bandwidth),
    /// The rank has ended on this signal.
    Crashed(i32),
    /// The rank has finished its task.
    Done,
}

//! Why a job gave no verdict.

use std::fmt;

use verdict::Finding;

/// A job that failed or hung, with the problems that it had shown by then.
#[derive(Debug)]
pub struct Unfinished {
    message: String,
    pub problems: Vec<Finding>,
}

impl Unfinished {
    pub fn new(message: String, mut problems: Vec<Finding>) -> Self {
        problems.sort_by_key(|finding| (finding.severity, finding.code));
        problems.dedup_by_key(|finding| finding.code);
        Self { message, problems }
    }
}

impl fmt::Display for Unfinished {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Unfinished {}

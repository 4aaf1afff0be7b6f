//! What `ompi-cuda-info verify` measured, with the report that it prints beside that.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use verdict::{Answer, Class, Finding};

use crate::Job;

#[derive(Deserialize)]
pub struct Transfers {
    measured: BTreeMap<Class, String>,
    checks: Vec<Check>,
    /// The command's prediction, which has no part in the measurement.
    pub operations: BTreeMap<Class, Answer>,
    pub findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Check {
    name: String,
    result: String,
    detail: Option<String>,
}

impl Transfers {
    pub fn on(job: &Job) -> Self {
        Self::run(job, false)
    }

    /// Where `MPI_Init` is meant to abort, a job that fails is no fault if the report says why.
    pub fn run(job: &Job, aborts: bool) -> Self {
        let ranks = job.settings.ranks.to_string();
        let options = ["verify", "--json", "--ranks", &ranks, "--timeout", "60"];
        let output = job.command(&[&options[..], &job.application_options()].concat());
        let report = output.json();
        let is_explained = aborts && report["findings"][0]["severity"] == "error";
        assert!(report["error"].is_null() || is_explained, "{output}");
        serde_json::from_value(report).unwrap()
    }

    /// Without a device the checks are skipped, and nothing works.
    pub fn work(&self, class: Class) -> bool {
        self.measured[&class] == "works"
    }
}

impl fmt::Display for Transfers {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for check in self.checks.iter().filter(|check| check.result == "fails") {
            writeln!(
                out,
                "{} fails: {}",
                check.name,
                check.detail.as_deref().unwrap_or_default()
            )?;
        }
        for finding in &self.findings {
            writeln!(
                out,
                "{}: {} {:?}",
                finding.code, finding.message, finding.fix.env
            )?;
        }
        Ok(())
    }
}

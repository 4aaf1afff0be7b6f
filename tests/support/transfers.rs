//! What `ompi-cuda-info verify` measured, with the report that it prints beside that.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use verdict::calls::Call;
use verdict::{Answer, Class, Finding, MemoryKind};

use crate::{Job, Output};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Measured {
    Works,
    Fails,
    Skipped,
}

#[derive(Deserialize)]
pub struct Transfers {
    measured: BTreeMap<Class, Measured>,
    pub measured_memory: BTreeMap<MemoryKind, Measured>,
    pub checks: Vec<Check>,
    /// The command's prediction, which has no part in the measurement.
    pub operations: BTreeMap<Class, Answer>,
    pub memory: BTreeMap<MemoryKind, Answer>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Deserialize)]
pub struct Check {
    pub name: String,
    pub call: Call,
    pub class: Option<Class>,
    pub memory: MemoryKind,
    pub predicted: Answer,
    pub control: Measured,
    pub result: Measured,
    pub detail: Option<String>,
}

impl Transfers {
    /// The arguments of `ompi-cuda-info` that measure a job.
    pub const COMMAND: [&str; 4] = ["verify", "--json", "--timeout", "60"];

    pub fn on(job: &Job) -> Self {
        Self::run(job, &[], false)
    }

    /// Where `MPI_Init` is meant to abort, a job that fails is no fault if the report says why.
    pub fn run(job: &Job, options: &[&str], aborts: bool) -> Self {
        let ranks = job.settings.ranks.to_string();
        let application = job.application_options();
        let arguments = [
            &Self::COMMAND,
            &["--ranks", &ranks][..],
            options,
            &application,
        ];
        Self::read(&job.command(&arguments.concat()), aborts)
    }

    pub fn read(output: &Output, aborts: bool) -> Self {
        let report = output.json();
        let is_explained = aborts && report["findings"][0]["severity"] == "error";
        assert!(report["error"].is_null() || is_explained, "{output}");
        serde_json::from_value(report).unwrap()
    }

    /// A class that does not even work on host memory has been tried, and fails.
    pub fn of(&self, class: Class) -> Measured {
        let fails_on_host =
            |check: &Check| check.class == Some(class) && check.control == Measured::Fails;
        match self.measured[&class] {
            Measured::Skipped if self.checks.iter().any(fails_on_host) => Measured::Fails,
            measured => measured,
        }
    }

    pub fn work(&self, class: Class) -> bool {
        self.of(class) == Measured::Works
    }

    #[track_caller]
    pub fn check(&self, name: &str) -> &Check {
        let found = self.checks.iter().find(|check| check.name == name);
        found.unwrap_or_else(|| panic!("there is no check {name}"))
    }

    /// Each check that fails although the prediction for it is yes, or although that for its class
    /// is yes and no finding lists its function.
    pub fn unforeseen(&self) -> Vec<String> {
        let is_listed = |call| {
            self.findings
                .iter()
                .any(|finding| finding.calls.contains(call))
        };
        let fault = |check: &Check| {
            let class = check.class.unwrap_or(check.call.class());
            match (check.predicted, self.operations[&class]) {
                (Answer::Yes, _) => Some(format!("{}: a wrong yes", check.name)),
                (_, Answer::Yes) if check.memory == MemoryKind::Plain && !is_listed(check.call) => {
                    Some(format!("{}: no finding lists {}", check.name, check.call))
                }
                _ => None,
            }
        };
        self.failures().filter_map(fault).collect()
    }

    fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .filter(|check| check.result == Measured::Fails)
    }
}

impl fmt::Display for Transfers {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let on_host = self
            .checks
            .iter()
            .filter(|check| check.control == Measured::Fails);
        for check in self.failures().chain(on_host) {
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

//! The report for people. What to type comes last, where the eye lands.

use std::collections::{BTreeMap, BTreeSet};

use records::DeviceCall;
use verdict::calls::Call;
use verdict::render::printable;
use verdict::{Answer, Class, Code, MemoryKind, NOT_STAGED};

use super::outcome::{Loaded, Outcome, name_ranks};
use crate::present::terminal::{DIM, colour, wrap_to};
use crate::present::text::{finding_in, groups, join, open_mpi_name, row, verdict_line_in};

pub struct Report<'a> {
    pub outcome: &'a Outcome,
    pub warnings: &'a [String],
    pub verbose: bool,
    pub width: Option<usize>,
}

impl Report<'_> {
    pub fn text(&self) -> String {
        let (outcome, width) = (self.outcome, self.width);
        let survey = &outcome.survey;
        let (answer, sentence) = self.headline();
        let mut sections = vec![
            [
                verdict_line_in(width, answer, &sentence),
                self.calls(),
                self.ranks(),
                self.libraries("libmpi", outcome.mpi_libraries()),
                self.libraries("libucp", outcome.ucp_libraries()),
            ]
            .concat(),
        ];
        sections.extend((!survey.is_uniform()).then(|| groups(survey)));
        let style = colour(Answer::Unknown).bold();
        sections.extend(self.warnings.iter().map(|warning| {
            let line = format!("{style}warning{style:#} {}.", printable(warning));
            wrap_to(width, &line, 2)
        }));
        let findings = match self.verbose {
            true => survey.verdict.findings.iter().collect(),
            false => outcome.findings(),
        };
        sections.extend(findings.iter().map(|finding| finding_in(width, finding)));
        sections.extend(
            self.hint()
                .map(|hint| wrap_to(width, &format!("{DIM}{hint}{DIM:#}"), 0)),
        );
        join(sections)
    }

    /// It speaks of the calls that were made, where those tell the whole story.
    fn headline(&self) -> (Answer, String) {
        let (outcome, survey) = (self.outcome, &self.outcome.survey);
        let name = open_mpi_name(&survey.observation.facts);
        let calls = || outcome.job.calls.keys();
        let worst = calls().min_by_key(|call| outcome.answer(call));
        let is_whole = outcome.unreached().next().is_none() && outcome.has_watched_calls();
        match worst.map(|call| (outcome.answer(call), call.call)) {
            Some((Answer::No, call)) => (
                Answer::No,
                format!("{call} got a device buffer, which fails with {name}"),
            ),
            Some(_) if outcome.ranks_disagree() => (
                Answer::No,
                format!(
                    "Device buffers can hang with {name}: {}",
                    Code::RanksDisagree.page().brief
                ),
            ),
            Some((Answer::Unknown, call)) if is_whole => (
                Answer::Unknown,
                format!("{call} got a device buffer, which may fail with {name}"),
            ),
            Some((Answer::Yes, _)) if is_whole && outcome.has_failed => (
                Answer::Unknown,
                format!(
                    "The job failed, but the calls that were seen with device buffers work with {name}"
                ),
            ),
            Some((Answer::Yes, _)) if is_whole => (
                Answer::Yes,
                match calls().any(|call| outcome.was_staged(call)) {
                    true => format!("This job's device buffers work with {name}, through the host"),
                    false => format!("This job's device buffers work with {name}"),
                },
            ),
            _ => match survey.verdict.support() {
                Answer::Yes if outcome.unfinished().next().is_some() => {
                    (Answer::Unknown, format!("{name} did not finish starting"))
                }
                Answer::Yes if outcome.has_failed && is_whole => (
                    Answer::Unknown,
                    "The job failed, and no call that is watched got a device buffer".into(),
                ),
                Answer::Yes if outcome.findings().is_empty() => {
                    (Answer::Yes, format!("CUDA device buffers work with {name}"))
                }
                support => (support, crate::present::headline(survey)),
            },
        }
    }

    /// A row for each way in which calls fared, the worst first.
    fn calls(&self) -> String {
        let outcome = self.outcome;
        let label = |call: &DeviceCall| match call.native {
            _ if outcome.was_staged(call) => (2, "staged"),
            Answer::No => (0, "fails"),
            Answer::Unknown => (1, "unknown"),
            Answer::Yes => (3, "works"),
        };
        let mut rows = BTreeMap::<_, BTreeMap<MemoryKind, BTreeSet<Call>>>::new();
        for call in outcome.job.calls.keys() {
            let kinds = rows.entry(label(call)).or_default();
            kinds.entry(call.memory).or_default().insert(call.call);
        }
        let phrase = |(memory, calls): (&MemoryKind, &BTreeSet<Call>)| {
            let names: Vec<_> = calls.iter().map(|call| call.name()).collect();
            format!("{} on {memory} memory", names.join(", "))
        };
        let mut text = String::new();
        for ((_, label), kinds) in &rows {
            let phrases: Vec<_> = kinds.iter().map(phrase).collect();
            text += &row(self.width, label, &phrases.join("; "));
        }
        if outcome.unfinished().next().is_some() {
            let ranks = name_ranks(outcome.unfinished());
            text += &row(
                self.width,
                "start-up",
                &format!("{ranks} did not finish MPI_Init"),
            );
        } else if !outcome.has_watched_calls() {
            text += &row(
                self.width,
                "calls",
                "not watched where the fallback was off or could not run",
            );
        } else if rows.is_empty() {
            text += &row(self.width, "calls", "none was seen with a device buffer");
        }
        text
    }

    fn ranks(&self) -> String {
        let (survey, mut text) = (&self.outcome.survey, String::new());
        if survey.is_uniform() {
            let hosts: BTreeSet<_> = survey.members.iter().map(|member| &member.host).collect();
            let place = match hosts.first() {
                Some(host) if hosts.len() == 1 => host.to_string(),
                _ => format!("{} hosts", hosts.len()),
            };
            let verdict = survey.members[0].verdict.describe(&[]);
            let value = format!("{} on {place}: {verdict}", survey.members.len());
            text += &row(self.width, "ranks", &value);
        }
        if self.outcome.jobs > 1 {
            let value = format!(
                "{} were started; this is the one that fared worst",
                self.outcome.jobs
            );
            text += &row(self.width, "MPI jobs", &value);
        }
        text
    }

    fn libraries(&self, label: &str, loaded: Loaded) -> String {
        let differ = loaded.len() > 1;
        let line = |(path, ranks): (std::path::PathBuf, _)| match differ {
            true => format!("{} ({})", path.display(), name_ranks(ranks)),
            false => path.display().to_string(),
        };
        let lines = loaded.into_iter().map(line);
        lines.map(|line| row(self.width, label, &line)).collect()
    }

    fn hint(&self) -> Option<String> {
        let outcome = self.outcome;
        let would_be_staged = |call: &DeviceCall| {
            outcome.answer(call) == Answer::No && !NOT_STAGED.contains(call.call)
        };
        if outcome.job.calls.keys().any(would_be_staged) {
            Some(
                "To get this job through as it is, by way of host memory: ompi-cuda-info run --stage -- LAUNCH LINE".into(),
            )
        } else if outcome.has_failed_for_no_seen_reason()
            && outcome.unfinished().next().is_none()
            && outcome.findings().is_empty()
        {
            let failing: Vec<_> = [Class::Rma, Class::Accumulate, Class::Io]
                .into_iter()
                .filter(|class| outcome.survey.verdict.answer(*class) == Answer::No)
                .map(|class| class.to_string())
                .collect();
            let failing = match failing.is_empty() {
                true => String::new(),
                false => format!(", and device buffers fail here in {}", failing.join(", ")),
            };
            Some(format!(
                "One-sided calls and MPI-IO are not watched{failing}. If the job printed an error, try: ompi-cuda-info explain 'ERROR MESSAGE'"
            ))
        } else {
            None
        }
    }
}

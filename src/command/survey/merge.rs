//! What the ranks of one job have seen, and the verdict for them all.

use std::cmp::Reverse;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use verdict::calls::{Coverage, Exception};
use verdict::render::RankVerdict;
use verdict::{Answer, Class, Verdict, decide, ranks_disagree};

use super::measured::{self, Measurements};
use super::plugin;
use crate::protocol::{Observation, Plugin};

/// The little that is needed from every rank of a large job.
#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    pub host: String,
    /// Members for which this is equal form a group.
    pub verdict: RankVerdict,
    coverage: Coverage,
    codes: Vec<String>,
    loads_plugin: bool,
}

impl Member {
    /// For a rank on this host.
    pub fn of(observation: &Observation) -> Self {
        let verdict = judge(observation, &Measurements::new());
        let host = rustix::system::uname()
            .nodename()
            .to_string_lossy()
            .into_owned();
        Self {
            host,
            verdict: RankVerdict::of(&verdict),
            coverage: verdict.coverage,
            codes: verdict
                .findings
                .iter()
                .map(|finding| finding.code.to_string())
                .collect(),
            loads_plugin: observation.plugin.loads(),
        }
    }

    /// The same verdict on another host.
    pub fn on(&self, host: &str) -> Self {
        Self {
            host: host.into(),
            ..self.clone()
        }
    }

    /// For a rank of which nothing is known.
    pub fn unreached() -> Self {
        Self {
            host: "?".into(),
            verdict: "unknown (no record)".into(),
            coverage: Coverage::UNKNOWN,
            codes: Vec::new(),
            loads_plugin: false,
        }
    }

    pub fn support(&self) -> Answer {
        self.verdict.all(&Class::CORE)
    }

    /// Where this is equal, one rank's observation can stand for the other's.
    pub fn likeness(&self) -> impl Eq + Hash {
        (&self.verdict, &self.codes, self.loads_plugin)
    }
}

fn judge(observation: &Observation, measurements: &Measurements) -> Verdict {
    let mut verdict = decide(&observation.facts);
    verdict::add_cuda_ipc_trial(&observation.facts, &mut verdict);
    measured::apply(measurements, &mut verdict);
    plugin::add_install_step(&observation.plugin, &mut verdict.findings);
    verdict
        .findings
        .extend(plugin::ignored_parameters(&observation.plugin));
    verdict
}

pub struct Survey {
    pub library: PathBuf,
    /// `None` when someone else started the job.
    pub mpirun: Option<PathBuf>,
    /// In rank order.
    pub members: Vec<Member>,
    /// From a rank that is worst off.
    pub observation: Observation,
    /// That rank's, with each class and kind of memory as bad as on any rank, and the findings of the others added.
    pub verdict: Verdict,
    /// As seen by a rank whose jobs would not load it, if there is one.
    pub plugin: Option<Plugin>,
    /// The classes whose answer comes from real transfers.
    pub measurements: Measurements,
    samples: Vec<Observation>,
}

impl Survey {
    /// `samples` holds an observation for each [`Member::likeness`].
    pub fn new(
        library: &Path,
        mpirun: Option<&Path>,
        members: Vec<Member>,
        samples: Vec<Observation>,
    ) -> Result<Self> {
        Self::judged(library, mpirun, members, samples, Measurements::new())
    }

    /// The unknown classes that [`Self::with_measurements`] could settle.
    pub fn open_classes(&self) -> Vec<Class> {
        measured::open_classes(&self.observation.facts, &self.verdict)
    }

    pub fn with_measurements(mut self, measurements: Measurements) -> Result<Self> {
        for sample in &self.samples {
            let (before, after) = (
                Member::of(sample),
                RankVerdict::of(&judge(sample, &measurements)),
            );
            for member in &mut self.members {
                if member.likeness() == before.likeness() {
                    member.verdict = after.clone();
                }
            }
        }
        Self::judged(
            &self.library,
            self.mpirun.as_deref(),
            self.members,
            self.samples,
            measurements,
        )
    }

    fn judged(
        library: &Path,
        mpirun: Option<&Path>,
        members: Vec<Member>,
        samples: Vec<Observation>,
        measurements: Measurements,
    ) -> Result<Self> {
        let states = samples.iter().map(|sample| &sample.plugin);
        let plugin = states
            .min_by_key(|state| state.loads())
            .and_then(|state| state.installed.clone());
        let mut judged: Vec<_> = samples
            .iter()
            .map(|sample| (judge(sample, &measurements), sample))
            .collect();
        judged.sort_by_key(|(verdict, _)| (verdict.support(), verdict.problems().next().is_none()));
        let disagreement = ranks_disagree(
            judged
                .iter()
                .map(|(verdict, sample)| (&sample.facts, verdict)),
        );
        let mut judged = judged.into_iter();
        let (mut verdict, observation) = judged.next().context("no rank has reported")?;
        for (other, _) in judged {
            for (answer, others) in verdict.memory.iter_mut().zip(other.memory) {
                *answer = answer.and(others);
            }
            let known: Vec<_> = verdict
                .findings
                .iter()
                .map(|finding| finding.code)
                .collect();
            verdict.findings.extend(
                other
                    .findings
                    .into_iter()
                    .filter(|finding| !known.contains(&finding.code)),
            );
        }
        verdict.findings.extend(disagreement);
        // Open MPI's own order is that of its folder on disk.
        verdict.pml_selection.sort_by_key(|pml| {
            (
                pml.lost_because.is_some(),
                Reverse(pml.priority),
                pml.name.clone(),
            )
        });
        verdict.findings.sort_by_key(|finding| finding.severity);
        for (&class, answer) in &mut verdict.operations {
            let answers = members.iter().map(|member| member.verdict.answer(class));
            *answer = answers.fold(*answer, Answer::and);
        }
        Ok(Self {
            library: library.into(),
            mpirun: mpirun.map(Into::into),
            members,
            observation: observation.clone(),
            verdict,
            plugin,
            measurements,
            samples,
        })
    }

    /// From ranks that all ran on this host.
    pub fn of_host(
        library: &Path,
        mpirun: Option<&Path>,
        mut observations: Vec<Observation>,
    ) -> Result<Self> {
        observations.sort_by_key(|observation| observation.facts.job.rank);
        Self::new(
            library,
            mpirun,
            observations.iter().map(Member::of).collect(),
            observations,
        )
    }

    pub fn is_uniform(&self) -> bool {
        self.members
            .windows(2)
            .all(|pair| pair[0].verdict == pair[1].verdict)
    }

    /// The classes for which not all ranks have the same answer.
    pub fn disputed_classes(&self) -> impl Iterator<Item = Class> {
        Class::ALL.into_iter().filter(|&class| {
            let answer = self.verdict.answer(class);
            self.members
                .iter()
                .any(|member| member.verdict.answer(class) != answer)
        })
    }

    /// The exceptions that hold on any rank, those that give wrong data first.
    pub fn exceptions(&self) -> Vec<&'static Exception> {
        let mut all = Vec::<&Exception>::new();
        for exception in self
            .members
            .iter()
            .flat_map(|member| member.coverage.exceptions())
        {
            if !all.iter().any(|known| {
                (known.subject, known.condition) == (exception.subject, exception.condition)
            }) {
                all.push(exception);
            }
        }
        all.sort_by_key(|exception| exception.failure);
        all
    }
}

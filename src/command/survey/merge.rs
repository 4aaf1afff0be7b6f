//! What the ranks of one job have seen, and the verdict for them all.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use verdict::render::brief;
use verdict::{Answer, Class, Verdict, decide};

use crate::protocol::Observation;

/// The little that is needed from every rank of a large job.
#[derive(Serialize, Deserialize)]
pub struct Member {
    pub host: String,
    /// Members with the same line form a group.
    pub brief: String,
    pub operations: BTreeMap<Class, Answer>,
}

impl Member {
    pub fn support(&self) -> Answer {
        Class::CORE
            .iter()
            .map(|class| self.operations[class])
            .fold(Answer::Yes, Answer::and)
    }

    /// For a rank on this host.
    pub fn of(observation: &Observation) -> Self {
        let verdict = decide(&observation.facts);
        let host = rustix::system::uname()
            .nodename()
            .to_string_lossy()
            .into_owned();
        Self {
            host,
            brief: brief(&verdict),
            operations: verdict.operations,
        }
    }
}

pub struct Survey {
    pub library: PathBuf,
    /// `None` when someone else started the job.
    pub mpirun: Option<PathBuf>,
    /// In rank order.
    pub members: Vec<Member>,
    /// From a rank that is worst off.
    pub observation: Observation,
    /// That rank's, with each class as bad as on any rank, and the findings of the others added.
    pub verdict: Verdict,
}

impl Survey {
    /// `samples` holds an observation from each group of `members`.
    pub fn new(
        library: &Path,
        mpirun: Option<&Path>,
        members: Vec<Member>,
        samples: Vec<Observation>,
    ) -> Result<Self> {
        let mut judged: Vec<_> = samples
            .into_iter()
            .map(|sample| (decide(&sample.facts), sample))
            .collect();
        judged.sort_by_key(|(verdict, _)| (verdict.support(), verdict.problems().next().is_none()));
        let mut judged = judged.into_iter();
        let (mut verdict, observation) = judged.next().context("no rank has reported")?;
        for (other, _) in judged {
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
        // Open MPI's own order is that of its folder on disk.
        verdict.pml_selection.sort_by_key(|pml| {
            (
                pml.lost_because.is_some(),
                Reverse(pml.priority),
                pml.name.clone(),
            )
        });
        verdict.findings.sort_by_key(|finding| finding.severity);
        for (&class, &answer) in members.iter().flat_map(|member| &member.operations) {
            verdict
                .operations
                .insert(class, verdict.answer(class).and(answer));
        }
        Ok(Self {
            library: library.into(),
            mpirun: mpirun.map(Into::into),
            members,
            observation,
            verdict,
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
            .all(|pair| pair[0].brief == pair[1].brief)
    }
}

//! What the records say about the job, as plain values.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use facts::{FallbackMode, FallbackState};
use records::{DeviceCall, Stage};
use verdict::render::Runs;
use verdict::{Answer, Code, Finding, MemoryKind, NOT_STAGED, Severity};

use super::journal::RecordedJob;
use crate::protocol::{Observation, PluginState};
use crate::survey::{Member, Survey};

pub struct Outcome {
    /// With every finding, whether or not it bears on this job.
    pub survey: Survey,
    pub job: RecordedJob,
    /// How many MPI jobs the launch line has started, this one included.
    pub jobs: usize,
    /// Whether the launch line has ended with an error or a signal.
    pub has_failed: bool,
}

/// The ranks that have loaded each file.
pub type Loaded = BTreeMap<PathBuf, BTreeSet<u32>>;

impl Outcome {
    /// Of several jobs this takes the one whose calls fared worst, and among equals the last.
    pub fn of(jobs: Vec<RecordedJob>, mpirun: Option<&Path>, has_failed: bool) -> Result<Self> {
        let count = jobs.len();
        let interest = |job: &RecordedJob| {
            let has_call = |answer| job.calls.keys().any(|call| call.native == answer);
            let calls = [Answer::No, Answer::Unknown, Answer::Yes].map(has_call);
            let time = job.ranks.values().map(|rank| rank.milliseconds).max();
            (calls[0], unfinished(job).next().is_some(), calls, time)
        };
        let job = (jobs.into_iter().max_by_key(interest)).context("no rank has reported")?;

        let observe = |(&key, sample): (&u64, &records::Sample)| {
            let observation = Observation {
                facts: sample.facts.clone(),
                claim: None,
                plugin: PluginState::default(),
            };
            (key, observation)
        };
        let observations: BTreeMap<_, _> = job.samples.iter().map(observe).collect();
        let judged: BTreeMap<_, _> = (observations.iter())
            .map(|(key, observation)| (key, Member::of(observation)))
            .collect();
        let member = |rank| match job.ranks.get(&rank) {
            Some(progress) => judged[&progress.sample].on(&progress.host),
            None => Member::unreached(),
        };
        let members = (0..job.size()).map(member).collect();
        let samples = observations.into_values().collect();
        let mut survey = Survey::new(Path::new(""), mpirun, members, samples)?;
        let worst = (job.samples.values()).find(|sample| sample.facts == survey.observation.facts);
        survey.library = worst
            .and_then(|sample| sample.libraries.mpi.as_deref())
            .map(real)
            .unwrap_or_default();
        Ok(Self {
            survey,
            job,
            jobs: count,
            has_failed,
        })
    }

    /// The ranks from which there is no record.
    pub fn unreached(&self) -> impl Iterator<Item = u32> {
        (0..self.job.size()).filter(|rank| !self.job.ranks.contains_key(rank))
    }

    /// The ranks that began to start MPI and did not finish.
    pub fn unfinished(&self) -> impl Iterator<Item = u32> {
        unfinished(&self.job)
    }

    pub fn mpi_libraries(&self) -> Loaded {
        self.loaded(|libraries| &libraries.mpi)
    }

    pub fn ucp_libraries(&self) -> Loaded {
        self.loaded(|libraries| &libraries.ucp)
    }

    fn loaded(&self, which: fn(&records::Libraries) -> &Option<String>) -> Loaded {
        let path = |(key, sample): (&u64, &records::Sample)| {
            Some((*key, real(which(&sample.libraries).as_deref()?)))
        };
        let paths: BTreeMap<_, _> = self.job.samples.iter().filter_map(path).collect();
        let mut loaded = Loaded::new();
        for (rank, progress) in &self.job.ranks {
            if let Some(path) = paths.get(&progress.sample) {
                loaded.entry(path.clone()).or_default().insert(*rank);
            }
        }
        loaded
    }

    /// Whether the fallback ran on every rank that has reported. Only then are all calls seen.
    pub fn has_watched_calls(&self) -> bool {
        let watches = |sample: &records::Sample| {
            let fallback = &sample.facts.fallback;
            // It does not start in a process that can have no device memory.
            let has_no_gpu = fallback.mode != FallbackMode::Off
                && fallback.state == FallbackState::NotStarted
                && sample.facts.version.is_some();
            fallback.is_in_place() || has_no_gpu
        };
        self.unfinished().next().is_none() && self.job.samples.values().all(watches)
    }

    /// Whether the fallback has copied this call's data through the host.
    pub fn was_staged(&self, call: &DeviceCall) -> bool {
        let stages = |rank| {
            let sample = self.job.ranks.get(rank).map(|progress| progress.sample);
            sample.is_some_and(|sample| self.job.samples[&sample].facts.fallback.stages())
        };
        call.native != Answer::Yes
            && !NOT_STAGED.contains(call.call)
            && self.job.calls[call].iter().all(stages)
    }

    /// Whether the call worked, as it was made.
    pub fn answer(&self, call: &DeviceCall) -> Answer {
        match self.was_staged(call) {
            true => Answer::Yes,
            false => call.native,
        }
    }

    pub fn ranks_disagree(&self) -> bool {
        let mut findings = self.survey.verdict.findings.iter();
        findings.any(|finding| finding.code == Code::RanksDisagree)
    }

    /// The cause may be a call that is not watched, or have nothing to do with MPI.
    pub fn has_failed_for_no_seen_reason(&self) -> bool {
        let mut calls = self.job.calls.keys();
        self.has_failed
            && !self.ranks_disagree()
            && calls.all(|call| self.answer(call) == Answer::Yes)
    }

    /// The findings that bear on the calls that got device buffers. Where calls may have gone
    /// unseen, all that are more than notes do.
    pub fn findings(&self) -> Vec<&Finding> {
        let calls = || self.job.calls.keys();
        let in_doubt = || calls().filter(|call| call.native != Answer::Yes);
        let explains = |finding: &Finding, call: &DeviceCall| {
            call.exception == Some(finding.code)
                || (finding.calls.contains(call.call)
                    && (finding.affects.contains(&call.class) || NOT_STAGED.contains(call.call)))
        };
        let is_blind = !self.has_watched_calls() || self.has_failed_for_no_seen_reason();
        let bears = |finding: &&Finding| {
            let is_problem = finding.severity != Severity::Note;
            let is_general = finding.calls.is_empty() && finding.affects.is_empty();
            in_doubt().any(|call| explains(finding, call))
                || (is_problem && (is_blind || (is_general && calls().next().is_some())))
                || (finding.code == Code::MemoryKindUnsupported
                    && in_doubt().any(|call| call.memory != MemoryKind::Plain))
        };
        self.survey.verdict.findings.iter().filter(bears).collect()
    }
}

fn unfinished(job: &RecordedJob) -> impl Iterator<Item = u32> {
    let ranks = job.ranks.iter();
    ranks.filter_map(|(rank, progress)| (progress.stage != Stage::Started).then_some(*rank))
}

/// The loader keeps a path as it was searched, such as `bin/../lib/libmpi.so.40`.
fn real(path: &str) -> PathBuf {
    let path = Path::new(path);
    let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    real().unwrap_or(path.into())
}

/// Of consecutive ranks, in a list for people.
const MOST_RUNS: usize = 12;

/// Such as `ranks 0-3,7`. They must come in rising order.
pub fn name_ranks(ranks: impl IntoIterator<Item = u32>) -> String {
    let (mut runs, mut count) = (Runs::default(), 0);
    for rank in ranks {
        runs.push(rank.into());
        count += 1;
    }
    let plural = if count == 1 { "" } else { "s" };
    let mut list: Vec<_> = runs.spell(0).take(MOST_RUNS + 1).collect();
    if let Some(last) = list.get_mut(MOST_RUNS) {
        *last = "...".into();
    }
    format!("rank{plural} {}", list.join(","))
}

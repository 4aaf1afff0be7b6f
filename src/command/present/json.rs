//! The JSON object. `docs/command.md` has its schema.

use std::collections::{BTreeMap, BTreeSet};

use facts::{Driver, DriverState};
use serde::Serialize;
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use verdict::{Answer, Class, Finding};

use super::versions::cuda_version;
use crate::survey::Survey;

/// Rises only when a key is removed or changes its meaning.
pub const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Group<'a> {
    summary: &'a str,
    support: Option<bool>,
    ranks: Vec<usize>,
    hosts: BTreeSet<&'a str>,
}

pub fn report(survey: &Survey, verbose: bool) -> Value {
    let (verdict, facts) = (&survey.verdict, &survey.observation.facts);
    let driver = match &facts.gpu.driver {
        Driver::Loaded {
            path,
            state,
            version,
            ..
        } => json!({
            "cuda_version": version.map(cuda_version),
            "library": path,
            "devices": if let DriverState::Devices(count) = state { Some(count) } else { None },
        }),
        Driver::Absent(_) | Driver::NotLoaded => Value::Null,
    };
    let mut report = json!({
        "schema": SCHEMA,
        "support": verdict.support().known(),
        "operations": verdict.operations,
        "pml": verdict.pml,
        "path": verdict.path,
        "contest": verdict.pml_selection,
        "findings": verdict.findings,
        "mpix_query_cuda_support": survey.observation.claim,
        "open_mpi": {
            "version": facts.version.map(|version| version.to_string()),
            "library": survey.library.to_string_lossy(),
            "mpirun": survey.mpirun.as_ref().map(|path| path.to_string_lossy()),
        },
        "ucx": facts.ucx.as_ref().map(|ucx| json!({ "version": ucx.version.to_string(), "library": ucx.library })),
        "driver": driver,
        "groups": groups(survey),
        "error": null,
    });
    if verbose {
        report["facts"] = json!(facts);
    }
    report
}

/// The same keys, when there was no job to look at.
pub fn failure(error: &str, findings: &[Finding]) -> Value {
    json!({
        "schema": SCHEMA,
        "support": null,
        "operations": Class::iter().map(|class| (class, Answer::Unknown)).collect::<BTreeMap<_, _>>(),
        "pml": "unknown",
        "path": "unknown",
        "contest": [],
        "findings": findings,
        "mpix_query_cuda_support": null,
        "open_mpi": null,
        "ucx": null,
        "driver": null,
        "groups": [],
        "error": error,
    })
}

/// In the order of their first ranks.
fn groups(survey: &Survey) -> Vec<Group<'_>> {
    let mut groups = BTreeMap::new();
    for (rank, member) in survey.members.iter().enumerate() {
        let group = groups.entry(&member.brief).or_insert_with(|| Group {
            summary: &member.brief,
            support: member.support().known(),
            ranks: Vec::new(),
            hosts: BTreeSet::new(),
        });
        group.ranks.push(rank);
        group.hosts.insert(&member.host);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| group.ranks[0]);
    groups
}

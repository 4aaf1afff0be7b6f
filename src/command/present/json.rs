//! The JSON object. `docs/command.md` has its schema.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use facts::{Driver, DriverState, Facts};
use serde::Serialize;
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use verdict::{Answer, Class, Finding, MemoryKind};

use super::lasting;
use super::versions::cuda_version;
use crate::survey::Survey;

/// Rises only when a key is removed or changes its meaning.
pub const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Group<'a> {
    summary: String,
    support: Option<bool>,
    operations: BTreeMap<Class, Answer>,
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
        "memory": memory(|kind| verdict.on_memory(kind)),
        "measured_classes": Vec::from_iter(survey.measurements.keys()),
        "pml": verdict.pml,
        "path": verdict.path,
        "contest": verdict.pml_selection,
        "findings": findings(&verdict.findings, facts),
        "mpix_query_cuda_support": survey.observation.claim,
        "open_mpi": {
            "version": facts.version.map(|version| version.to_string()),
            "library": survey.library.to_string_lossy(),
            "mpirun": survey.mpirun.as_ref().map(|path| path.to_string_lossy()),
        },
        "ucx": facts.ucx.as_ref().map(|ucx| json!({ "version": ucx.version.to_string(), "library": ucx.library })),
        "driver": driver,
        "plugin": survey.plugin.as_ref().map(|plugin| json!({
            "version": plugin.version,
            "path": plugin.path,
            "loaded": plugin.loads(),
            "obstacle": plugin.obstacle,
        })),
        "groups": groups(survey),
        "error": null,
    });
    if verbose {
        report["facts"] = json!(facts);
    }
    report
}

/// The same keys, when there was no job to look at.
pub fn failure(error: &str, problems: &[Finding]) -> Value {
    json!({
        "schema": SCHEMA,
        "support": null,
        "operations": Class::iter().map(|class| (class, Answer::Unknown)).collect::<BTreeMap<_, _>>(),
        "memory": memory(|_| Answer::Unknown),
        "measured_classes": [],
        "pml": "unknown",
        "path": "unknown",
        "contest": [],
        "findings": findings(problems, &Facts::default()),
        "mpix_query_cuda_support": null,
        "open_mpi": null,
        "ucx": null,
        "driver": null,
        "plugin": null,
        "groups": [],
        "error": error,
    })
}

fn memory(answer: impl Fn(MemoryKind) -> Answer) -> BTreeMap<MemoryKind, Answer> {
    MemoryKind::ALL.map(|kind| (kind, answer(kind))).into()
}

pub fn findings(findings: &[Finding], facts: &Facts) -> Vec<Value> {
    let with_lasting_fix = |finding| {
        let mut object = json!(finding);
        object["fix"]["lasting"] = json!(lasting::lines(finding, facts));
        object
    };
    findings.iter().map(with_lasting_fix).collect()
}

/// In the order of their first ranks.
fn groups(survey: &Survey) -> Vec<Group<'_>> {
    let mut groups = HashMap::new();
    for (rank, member) in survey.members.iter().enumerate() {
        let group = groups.entry(&member.verdict).or_insert_with(|| Group {
            summary: String::new(),
            support: member.support().known(),
            operations: Class::ALL
                .map(|class| (class, member.verdict.answer(class)))
                .into(),
            ranks: Vec::new(),
            hosts: BTreeSet::new(),
        });
        group.ranks.push(rank);
        group.hosts.insert(&member.host);
    }
    let verdicts: Vec<_> = groups.keys().copied().collect();
    let described = groups.into_iter().map(|(verdict, group)| Group {
        summary: verdict.describe(&verdicts),
        ..group
    });
    let mut groups: Vec<_> = described.collect();
    groups.sort_by_key(|group| group.ranks[0]);
    groups
}

//! The report for programs: the keys of the usual one, and `run`. `docs/run.md` has the schema.

use std::path::Path;

use serde_json::{Value, json};

use super::outcome::{Loaded, Outcome};
use crate::present::json;

pub fn report(outcome: &Outcome, warnings: &[String], status: u8, verbose: bool) -> Value {
    let mut report = json::report(&outcome.survey, verbose);
    if !verbose {
        let findings: Vec<_> = outcome.findings().into_iter().cloned().collect();
        report["findings"] = json::findings(&findings, &outcome.survey.observation.facts).into();
    }
    let calls = outcome.job.calls.iter().map(|(call, ranks)| {
        json!({
            "call": call.call,
            "memory": call.memory,
            "class": call.class,
            "exception": call.exception,
            "works": outcome.answer(call),
            "staged": outcome.was_staged(call),
            "ranks": ranks,
        })
    });
    report["run"] = json!({
        "status": status,
        "jobs": outcome.jobs,
        "calls": calls.collect::<Vec<_>>(),
        "calls_watched": outcome.has_watched_calls(),
        "libmpi": libraries(outcome.mpi_libraries()),
        "libucp": libraries(outcome.ucp_libraries()),
        "unreached_ranks": outcome.unreached().collect::<Vec<_>>(),
        "unfinished_ranks": outcome.unfinished().collect::<Vec<_>>(),
        "loaded_mpi": null,
        "warnings": warnings,
    });
    report
}

/// The same keys, when no rank has reported. `loaded` is an MPI library, with its name if that is known.
pub fn without_ranks(error: &str, loaded: Option<(&Path, Option<&str>)>, status: u8) -> Value {
    let loaded =
        loaded.map(|(path, name)| json!({ "name": name, "library": path.to_string_lossy() }));
    let mut report = json::failure(error, &[]);
    report["run"] = json!({
        "status": status,
        "jobs": 0,
        "calls": [],
        "calls_watched": false,
        "libmpi": [],
        "libucp": [],
        "unreached_ranks": [],
        "unfinished_ranks": [],
        "loaded_mpi": loaded,
        "warnings": [],
    });
    report
}

fn libraries(loaded: Loaded) -> Value {
    let entries = loaded.into_iter();
    entries
        .map(|(path, ranks)| json!({ "path": path.to_string_lossy(), "ranks": ranks }))
        .collect()
}

//! Prints the results of `verify`, and gives them their JSON form.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};
use verdict::calls::Coverage;
use verdict::{Class, MemoryKind};

use super::record::Record;
use super::selection::Selection;
use super::tally::{Measured, Outcome};
use super::text;
use crate::cli::Format;
use crate::present::{json, report, terminal};
use crate::survey::Survey;

/// Gives the exit status.
pub fn print(survey: &Survey, mut record: Record, format: Format) -> Result<u8> {
    drop(std::mem::take(&mut record.progress));
    if format.json {
        let report = json::report(survey, format.verbose);
        terminal::print_json(&with_measurements(
            report,
            &record,
            &survey.verdict.coverage,
        ))?;
    } else {
        terminal::print(&text::report(survey, &record, format.verbose))?;
    }
    Ok(report::status(record.answer(&survey.verdict)))
}

pub fn nothing_measured(failure: Value) -> Value {
    let mut record = Record::new(Selection::default(), false);
    record.tally.skip(|_| true, "no job could run");
    with_measurements(failure, &record, &Coverage::UNKNOWN)
}

fn with_measurements(mut report: Value, record: &Record, coverage: &Coverage) -> Value {
    let tally = &record.tally;
    let check = |outcome: Outcome| {
        json!({
            "name": outcome.check.name,
            "call": outcome.check.call,
            "class": outcome.check.class,
            "memory": outcome.check.memory,
            "predicted": outcome.predicted(coverage),
            "control": outcome.control(),
            "result": outcome.result(),
            "detail": outcome.detail(),
        })
    };
    let wrong = tally.outcomes().filter(|outcome| outcome.belies(coverage));
    report["measured"] = json!(BTreeMap::from(
        Class::ALL.map(|class| (class, tally.class(class)))
    ));
    let on_memory = |kind| {
        tally
            .on_memory(kind)
            .map_or(Measured::Skipped, Outcome::result)
    };
    report["measured_memory"] = json!(BTreeMap::from(
        MemoryKind::ALL.map(|kind| (kind, on_memory(kind)))
    ));
    report["checks"] = tally.outcomes().map(check).collect();
    report["wrong_predictions"] = wrong.map(|outcome| outcome.check.name.as_str()).collect();
    report["ranks_with_gpu"] = json!(record.few_gpus);
    report["launches"] = json!(record.launches);
    report["bandwidth"] = json!(record.bandwidth);
    report
}

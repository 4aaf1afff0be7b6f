//! `verify`: tries each class on device memory, and shows the result beside the prediction.

mod joined;
mod local;
pub mod options;
mod record;
mod tally;
mod text;

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use verdict::{Answer, Class};

use crate::cli::{Cli, Format};
use crate::present::{json, report, terminal};
use crate::process;
use crate::survey::Survey;
use crate::verify::options::VerifyOptions;
use record::Record;

/// Gives the exit status, which follows the measurement.
pub fn run(cli: &'static Cli, options: &VerifyOptions) -> Result<u8> {
    match process::place() {
        Some(place) => joined::run(cli, options, place),
        None => local::measure(cli, options)
            .and_then(|(survey, record)| print(&survey, record, cli.format)),
    }
}

pub fn nothing_measured(failure: Value) -> Value {
    let mut record = Record::new(false);
    record.tally.skip_the_rest("no job could run");
    with_measurements(failure, &record)
}

fn print(survey: &Survey, mut record: Record, format: Format) -> Result<u8> {
    drop(std::mem::take(&mut record.progress));
    let core = Class::CORE
        .into_iter()
        .map(|class| record.tally.class(class).answer());
    let support = core.fold(record.obstacle.is_none().into(), Answer::and);
    if format.json {
        terminal::print_json(&with_measurements(
            json::report(survey, format.verbose),
            &record,
        ))?;
    } else {
        terminal::print(&text::report(survey, &record, support, format.verbose))?;
    }
    Ok(report::status(support))
}

fn with_measurements(mut report: Value, record: &Record) -> Value {
    report["measured"] = json!(
        Class::iter()
            .map(|class| (class, record.tally.class(class)))
            .collect::<BTreeMap<_, _>>()
    );
    report["checks"] = json!(record.tally.outcomes().collect::<Vec<_>>());
    report["launches"] = json!(record.launches);
    report["bandwidth"] = json!(record.bandwidth);
    report
}

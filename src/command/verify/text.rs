//! The results of `verify` for people.

use verdict::render::printable;
use verdict::{Answer, Class, MemoryKind};

use super::record::{Record, has_ipc_errors};
use super::speeds::speeds;
use super::tally::{Ending, Measured, Outcome};
use crate::present::terminal::{BOLD, colour, wrap};
use crate::present::text::{finding, groups, join, open_mpi_name, verdict_line};
use crate::survey::Survey;

/// How many wrong predictions the text names.
const MOST_NAMED: usize = 8;

pub fn report(survey: &Survey, record: &Record, verbose: bool) -> String {
    let (name, ranks) = (
        open_mpi_name(&survey.observation.facts),
        survey.members.len(),
    );
    let sentence = match (&record.obstacle, record.answer(&survey.verdict)) {
        (Some((why, _)), _) => format!("Nothing could be tried on {name}: {}", printable(why)),
        (None, Answer::Yes) => format!("Device buffers worked with {name} on {ranks} ranks"),
        (None, Answer::No) => format!("Device buffers failed with {name} on {ranks} ranks"),
        (None, Answer::Unknown) if has_ipc_errors(&survey.verdict) => {
            format!(
                "Device buffers may fail with {name}: the data arrived, but CUDA IPC gives errors"
            )
        }
        (None, Answer::Unknown) => format!("Not every check could be tried on {name}"),
    };
    let mut sections = vec![
        verdict_line(record.answer(&survey.verdict), &sentence),
        classes(survey, record),
    ];
    if record.obstacle.is_none() {
        sections.extend([memory(survey, record), checks(survey, record, verbose)]);
    }
    sections.extend([
        record.few_gpus.map(few_gpus).unwrap_or_default(),
        record.bandwidth.as_ref().map(speeds).unwrap_or_default(),
        surprises(survey, record),
        groups(survey),
    ]);
    sections.extend(survey.verdict.problems().map(finding));
    join(sections)
}

fn classes(survey: &Survey, record: &Record) -> String {
    let line = |class| {
        let outcome = record
            .tally
            .representative(class)
            .filter(|_| record.tally.selection.covers(class))?;
        let detail = match record.obstacle {
            Some(_) => String::new(),
            None => named_detail(outcome),
        };
        Some(row(
            class.into(),
            12,
            survey.verdict.answer(class),
            outcome.result(),
            &detail,
        ))
    };
    table(
        "class",
        12,
        Class::ALL.into_iter().filter_map(line).collect(),
    )
}

/// The classes have shown plain memory already.
fn memory(survey: &Survey, record: &Record) -> String {
    let line = |&kind: &MemoryKind| {
        let (outcome, predicted) = (
            record.tally.on_memory(kind)?,
            survey.verdict.on_memory(kind),
        );
        Some(row(
            kind.into(),
            12,
            predicted,
            outcome.result(),
            &named_detail(outcome),
        ))
    };
    table(
        "memory",
        12,
        MemoryKind::ALL[1..].iter().filter_map(line).collect(),
    )
}

/// For a row that stands for several checks.
fn named_detail(outcome: Outcome) -> String {
    match outcome.ending {
        Ending::Fails(..) | Ending::FailsOnHost(_) => {
            format!("{}: {}", outcome.check.name, detail(outcome))
        }
        _ => detail(outcome),
    }
}

/// With `verbose` every check. Otherwise the failures that no class shows, a line for each
/// operation, and the functions that were asked for by name.
fn checks(survey: &Survey, record: &Record, verbose: bool) -> String {
    let mut lines: Vec<(Outcome, usize)> = Vec::new();
    for outcome in record.tally.outcomes() {
        let (check, is_outside) = (outcome.check, outcome.check.class.is_none());
        let is_failure = outcome.control() == Measured::Fails
            || is_outside && outcome.result() == Measured::Fails;
        let is_alike = |(first, _): &&mut (Outcome, usize)| {
            first.check.call.operation == check.call.operation && first.result() == outcome.result()
        };
        if verbose || check.stands_alone || record.tally.selection.names_function(check) {
            lines.push((outcome, 0));
        } else if is_failure && check.memory == MemoryKind::Plain {
            match lines.iter_mut().find(is_alike) {
                Some((_, more)) => *more += 1,
                None => lines.push((outcome, 0)),
            }
        }
    }
    let width = lines
        .iter()
        .map(|(outcome, _)| outcome.check.name.len() + 2)
        .fold(12, usize::max);
    let line = |(outcome, more): (Outcome, usize)| {
        let more = if more > 0 {
            format!("; {more} more with -v")
        } else {
            String::new()
        };
        let predicted = outcome.predicted(&survey.verdict.coverage);
        row(
            &outcome.check.name,
            width,
            predicted,
            outcome.result(),
            &(detail(outcome) + &more),
        )
    };
    table("check", width, lines.into_iter().map(line).collect())
}

fn few_gpus(ranks: usize) -> String {
    let text = format!(
        "Exclusive-process mode gave a GPU to only {ranks} of the ranks, and the others used host memory. \
         Not tried: device buffers on every rank at once, one-sided calls, and --bandwidth."
    );
    wrap(&text, 0)
}

fn table(heading: &str, width: usize, rows: String) -> String {
    match rows.is_empty() {
        true => rows,
        false => format!(
            "  {BOLD}{heading:<width$}{:<11}measured{BOLD:#}\n{rows}",
            "predicted"
        ),
    }
}

fn row(name: &str, width: usize, predicted: Answer, result: Measured, detail: &str) -> String {
    let style = colour(predicted);
    with_result(
        &format!("  {name:<width$}{style}{predicted:<11}{style:#}"),
        width + 13,
        result,
        detail,
    )
}

fn with_result(start: &str, width: usize, result: Measured, detail: &str) -> String {
    let style = colour(result.answer());
    let padding = " ".repeat(if detail.is_empty() {
        0
    } else {
        9 - result.to_string().len()
    });
    wrap(
        &format!("{start}{style}{result}{style:#}{padding}{detail}"),
        width + 9,
    )
}

fn detail(outcome: Outcome) -> String {
    printable(&outcome.detail().unwrap_or_default())
}

/// The classes that have gone against a yes or a no, and the checks that have failed under a yes.
fn surprises(survey: &Survey, record: &Record) -> String {
    let (tally, verdict) = (&record.tally, &survey.verdict);
    let is_wrong = |class: &Class| match (verdict.answer(*class), tally.class(*class)) {
        (Answer::No, Measured::Works) => record.few_gpus.is_none(),
        both => both == (Answer::Yes, Measured::Fails),
    };
    let classes = Class::ALL.into_iter().filter(is_wrong).map(<&str>::from);
    let checks = tally
        .outcomes()
        .filter(|outcome| outcome.belies(&verdict.coverage));
    let mut wrong: Vec<&str> = classes
        .chain(checks.map(|outcome| outcome.check.name.as_str()))
        .collect();
    if wrong.len() > MOST_NAMED {
        wrong.splice(MOST_NAMED.., ["and more"]);
    }
    if wrong.is_empty() {
        return String::new();
    }
    wrap(
        &format!(
            "The prediction was wrong for {}. Trust the measurement, and please report this with the output of verify --json -v.",
            wrong.join(", ")
        ),
        0,
    )
}

//! The results of `verify` for people.

use strum::IntoEnumIterator;
use verdict::render::printable;
use verdict::{Answer, Class};

use super::record::Record;
use super::tally::{Measured, Outcome};
use crate::present::terminal::{BOLD, colour, wrap};
use crate::present::text::{finding, groups, join, open_mpi_name, verdict_line};
use crate::protocol::{BANDWIDTH_BYTES, Bandwidth, LATENCY_BYTES, Speed};
use crate::survey::Survey;

pub fn report(survey: &Survey, record: &Record, support: Answer, verbose: bool) -> String {
    let name = open_mpi_name(&survey.observation.facts);
    let sentence = match (&record.obstacle, support) {
        (Some(why), _) => format!("Nothing could be tried on {name}: {}", printable(why)),
        (None, Answer::Yes) => format!(
            "Device buffers worked with {name} on {} ranks",
            survey.members.len()
        ),
        (None, Answer::No) => format!(
            "Device buffers failed with {name} on {} ranks",
            survey.members.len()
        ),
        (None, Answer::Unknown) => format!("The job on {name} ended before the checks did"),
    };
    let checks = record
        .tally
        .outcomes()
        .filter(|outcome| record.obstacle.is_none() && (verbose || outcome.class.is_none()));
    let mut sections = vec![
        verdict_line(support, &sentence),
        classes(survey, record),
        checks.map(check).collect(),
        record.bandwidth.as_ref().map(speeds).unwrap_or_default(),
        surprises(survey, record),
        groups(survey),
    ];
    sections.extend(survey.verdict.problems().map(finding));
    join(sections)
}

fn classes(survey: &Survey, record: &Record) -> String {
    let line = |class| {
        let (predicted, measured) = (survey.verdict.answer(class), record.tally.class(class));
        let detail = match record
            .tally
            .culprit(class)
            .filter(|_| record.obstacle.is_none())
        {
            Some(outcome) if measured == Measured::Fails => {
                format!("{}: {}", outcome.name, detail(outcome))
            }
            Some(outcome) => detail(outcome),
            None => String::new(),
        };
        let style = colour(predicted);
        with_result(
            &format!("  {class:<12}{style}{predicted:<11}{style:#}"),
            25,
            measured,
            &detail,
        )
    };
    format!(
        "  {BOLD}{:<12}{:<11}measured{BOLD:#}\n",
        "class", "predicted"
    ) + &Class::iter().map(line).collect::<String>()
}

fn check(outcome: &Outcome) -> String {
    with_result(
        &format!("  {:<31}", outcome.name),
        33,
        outcome.result,
        &detail(outcome),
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

fn detail(outcome: &Outcome) -> String {
    printable(outcome.detail.as_deref().unwrap_or_default())
}

fn speeds(bandwidth: &Bandwidth) -> String {
    let line = |label, speed: Option<&Speed>| match speed {
        Some(speed) => format!(
            "  {label:<23}{:>11.1} us{:>14.0} MB/s\n",
            speed.latency_us, speed.megabytes_per_second
        ),
        None => format!("  {label:<23}{:>14}{:>19}\n", "fails", "fails"),
    };
    let (latency, rate) = (
        format!("latency, {}", size(LATENCY_BYTES)),
        format!("bandwidth, {}", size(BANDWIDTH_BYTES)),
    );
    format!(
        "  {BOLD}{:<23}{latency:>14}{rate:>19}{BOLD:#}\n",
        "device to device"
    ) + &line("device pointers", bandwidth.direct.as_ref())
        + &line("staged through the host", Some(&bandwidth.staged))
}

fn surprises(survey: &Survey, record: &Record) -> String {
    let is_wrong = |class: &Class| {
        let both = survey
            .verdict
            .answer(*class)
            .known()
            .zip(record.tally.class(*class).answer().known());
        both.is_some_and(|(predicted, measured)| predicted != measured)
    };
    let wrong: Vec<_> = Class::iter()
        .filter(is_wrong)
        .map(|class| class.to_string())
        .collect();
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

pub fn size(bytes: usize) -> String {
    match bytes {
        ..0x400 => format!("{bytes} B"),
        0x400..0x10_0000 => format!("{} KiB", bytes >> 10),
        _ => format!("{} MiB", bytes >> 20),
    }
}

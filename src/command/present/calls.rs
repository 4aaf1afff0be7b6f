//! The rows of the report that say which calls take device buffers.

use facts::Quirk;
use verdict::calls::{Exception, Failure};
use verdict::{Answer, Class, MemoryKind, Verdict};

use super::terminal::{DIM, colour};
use super::text::row;
use crate::survey::Survey;

/// With more classes than this in a row, there is room only for their names.
const MOST_DESCRIBED: usize = 3;

/// A line for each class.
pub fn table(verdict: &Verdict) -> String {
    let line = |(class, &answer): (&Class, &Answer)| {
        let (style, description) = (colour(answer), class.description());
        format!("  {class:<12}{style}{answer:<9}{style:#}{DIM}{description}{DIM:#}\n")
    };
    verdict.operations.iter().map(line).collect()
}

/// One row for the classes that have this answer.
pub fn classes(width: Option<usize>, verdict: &Verdict, answer: Answer, has_room: bool) -> String {
    let classes = Class::ALL
        .into_iter()
        .filter(|class| verdict.answer(*class) == answer);
    let classes: Vec<_> = classes.collect();
    let is_described = has_room && answer != Answer::Yes && classes.len() <= MOST_DESCRIBED;
    let name = |class: &Class| match is_described {
        true => format!("{class} ({})", class.description()),
        false => class.to_string(),
    };
    let label = match answer {
        Answer::Yes => "works",
        Answer::No => "fails",
        Answer::Unknown => "unknown",
    };
    list(width, label, classes.iter().map(name).collect(), ", ")
}

/// The calls that fail in this way although their class does not, for one row.
pub fn exceptions(survey: &Survey, failure: Failure) -> Vec<String> {
    let matters = |exception: &&Exception| {
        let mut classes = exception.calls.iter().map(|call| call.class());
        exception.failure == failure
            && classes.any(|class| survey.verdict.answer(class) != Answer::No)
    };
    let mut phrases = Vec::<String>::new();
    let mut previous = "";
    for exception in survey.exceptions().into_iter().filter(matters) {
        match phrases.last_mut() {
            Some(phrase) if previous == exception.subject && !exception.condition.is_empty() => {
                *phrase += &format!(" or {}", exception.condition);
            }
            _ => phrases.push(exception.description()),
        }
        previous = if exception.condition.is_empty() {
            ""
        } else {
            exception.subject
        };
    }
    phrases
}

/// The kinds of memory that do worse than that from `cudaMalloc`.
pub fn memory(width: Option<usize>, verdict: &Verdict) -> String {
    let phrase = |(answer, words): (Answer, &str)| {
        let kinds = MemoryKind::ALL
            .into_iter()
            .filter(|kind| verdict.on_memory(*kind) == answer);
        let kinds: Vec<&str> = kinds.map(Into::into).collect();
        let is_worse = answer < verdict.on_memory(MemoryKind::Plain) && !kinds.is_empty();
        is_worse.then(|| format!("{words} {}", kinds.join(", ")))
    };
    let phrases = [(Answer::No, "fails on"), (Answer::Unknown, "unknown for")]
        .into_iter()
        .filter_map(phrase);
    list(width, "memory", phrases.collect(), "; ")
}

/// What works, but through host memory.
pub fn detours(survey: &Survey) -> Vec<String> {
    let (verdict, facts) = (&survey.verdict, &survey.observation.facts);
    let is_staging = |name: &str| ["cuda", "accelerator"].contains(&name);
    let reductions = verdict.answer(Class::Reduce) == Answer::Yes
        && facts.coll.iter().any(|coll| is_staging(&coll.name));
    let late_context = verdict.answer(Class::P2p) == Answer::Yes
        && facts.has(Quirk::SmcudaNeedsContextAtInit)
        && facts.won("ob1")
        && facts.btl("smcuda").is_some();
    let phrases = [
        reductions.then_some("blocking reductions"),
        late_context.then_some(
            "everything, in a program that calls MPI_Init before it has a CUDA context and so loses btl/smcuda",
        ),
    ];
    phrases.into_iter().flatten().map(Into::into).collect()
}

/// Nothing if there are no items. These rows are long, so they are wrapped for every reader.
pub fn list(width: Option<usize>, label: &str, items: Vec<String>, separator: &str) -> String {
    match items.is_empty() {
        true => String::new(),
        false => row(width.or(Some(80)), label, &items.join(separator)),
    }
}

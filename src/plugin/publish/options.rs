//! The parameters by which users ask for messages.
//!
//! All are strings, so that a bad value gets our message and never stops Open MPI.

use facts::parse_flag;
use loader::text;
use ompi::variable::Variable;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use tracing::level_filters::LevelFilter;
use verdict::Class;
use verdict::render::printable;

struct Parameter {
    /// Whether it is named `hook_cuda_aware_NAME` rather than `mpi_NAME`.
    of_component: bool,
    name: &'static str,
    default: &'static CStr,
    purpose: &'static str,
    values: &'static str,
    storage: AtomicPtr<c_char>,
}

const fn parameter(
    name: &'static str,
    default: &'static CStr,
    purpose: &'static str,
    values: &'static str,
) -> Parameter {
    Parameter {
        of_component: false,
        name,
        default,
        purpose,
        values,
        storage: AtomicPtr::new(null_mut()),
    }
}

static WARN: Parameter = parameter(
    "warn_on_missing_cuda",
    c"auto",
    "Whether to warn, once per node, when there is no CUDA driver (auto: only where there is a GPU and CUDA support is on)",
    "auto, true or false",
);
static REQUIRE: Parameter = parameter(
    "require_cuda_support",
    c"false",
    "Stop the job in MPI_Init if device buffers would not work",
    "true, false, or a list of p2p, datatype, coll, reduce, ireduce, rma, accumulate and io",
);
static DISPLAY: Parameter = parameter(
    "display_cuda_support",
    c"false",
    "Print one summary of CUDA support for the whole job",
    "true or false",
);
static EXPLAIN: Parameter = parameter(
    "explain_cuda_crash",
    c"true",
    "Explain a segmentation fault that a device buffer may have caused",
    "true or false",
);
static VERBOSE: Parameter = Parameter {
    of_component: true,
    ..parameter(
        "verbose",
        c"0",
        "How much hook/cuda_aware logs (1: the verdict, 10: the facts, 100: each step)",
        "a number, or off, info, debug or trace",
    )
};

pub fn register() {
    for parameter in [&WARN, &REQUIRE, &DISPLAY, &EXPLAIN, &VERBOSE] {
        let help = format!("{}. Valid values: {}", parameter.purpose, parameter.values);
        let mut variable = Variable::of_mpi(parameter.name, &help, 0);
        if parameter.of_component {
            (variable.framework, variable.component) = (c"hook", Some(c"cuda_aware"));
        }
        variable.register_string(&parameter.storage, Some(parameter.default));
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    /// `None` is `auto`.
    pub warn: Option<bool>,
    pub require: Vec<Class>,
    pub display: bool,
    pub explain_crash: bool,
    pub verbosity: LevelFilter,
    /// One line for each bad value.
    pub complaints: Vec<String>,
}

impl Options {
    /// Call it only between `register` and Open MPI's shutdown.
    pub fn read() -> Self {
        let mut complaints = Vec::new();
        Self {
            warn: WARN
                .read(&mut complaints, |value| {
                    if value == "auto" {
                        Some(None)
                    } else {
                        parse_flag(value).map(Some)
                    }
                })
                .flatten(),
            require: REQUIRE
                .read(&mut complaints, parse_classes)
                .unwrap_or_default(),
            display: DISPLAY.read(&mut complaints, parse_flag).unwrap_or(false),
            explain_crash: EXPLAIN.read(&mut complaints, parse_flag).unwrap_or(true),
            verbosity: VERBOSE
                .read(&mut complaints, parse_verbosity)
                .unwrap_or(LevelFilter::OFF),
            complaints,
        }
    }
}

impl Parameter {
    /// `None` stands for the default: the value is empty or bad.
    fn read<T>(
        &self,
        complaints: &mut Vec<String>,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        // SAFETY: the storage is null or holds Open MPI's copy of the value.
        let typed = unsafe { text(self.storage.load(Ordering::Acquire)) };
        let value = typed.trim().trim_matches(['"', '\'']).to_ascii_lowercase();
        let parsed = parse(Some(&value).filter(|value| !value.is_empty())?);
        if parsed.is_none() {
            let shown: String = typed.chars().take(60).collect();
            let prefix = if self.of_component {
                "hook_cuda_aware"
            } else {
                "mpi"
            };
            let default = self.default.to_string_lossy();
            complaints.push(format!(
                "{prefix}_{} is \"{}\", but must be {}; using {default}.",
                self.name,
                printable(&shown),
                self.values
            ));
        }
        parsed
    }
}

fn parse_classes(value: &str) -> Option<Vec<Class>> {
    match parse_flag(value) {
        Some(true) => Some(Class::CORE.into()),
        Some(false) => Some(Vec::new()),
        None => {
            let words = value
                .split(|c: char| c == ',' || c.is_whitespace())
                .filter(|word| !word.is_empty());
            let mut classes: Vec<Class> =
                words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
            classes.sort_unstable();
            classes.dedup();
            Some(classes)
        }
    }
}

/// Numbers follow Open MPI's habit, where 100 is everything.
fn parse_verbosity(value: &str) -> Option<LevelFilter> {
    match value
        .parse::<i64>()
        .ok()
        .or_else(|| parse_flag(value).map(i64::from))
    {
        Some(..=0) => Some(LevelFilter::OFF),
        Some(1..10) => Some(LevelFilter::INFO),
        Some(10..100) => Some(LevelFilter::DEBUG),
        Some(100..) => Some(LevelFilter::TRACE),
        None => value.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_read_as_people_type_them() {
        assert_eq!(
            parse_classes("rma, p2p  rma,"),
            Some(vec![Class::P2p, Class::Rma])
        );
        assert_eq!(parse_classes("yes"), Some(Class::CORE.into()));
        assert_eq!(parse_classes("0"), Some(vec![]));
        assert_eq!(parse_classes("p2p,sends"), None);
    }

    #[test]
    fn fuzzed_values_are_refused_or_name_their_classes() {
        fuzz::with_tokens(&["p2p", "rma", ",", " ", "-", "true", "debug"], |value| {
            parse_verbosity(value);
            for class in parse_classes(value)
                .filter(|_| parse_flag(value).is_none())
                .into_iter()
                .flatten()
            {
                assert!(value.to_ascii_lowercase().contains(&class.to_string()));
            }
        });
    }
}

//! The parameters by which users ask for messages.

use facts::{FallbackMode, parse_flag};
use ompi::parameter::Parameter;
use std::sync::{Mutex, PoisonError};
use tracing::level_filters::LevelFilter;
use verdict::Class;

static WARN: Parameter = Parameter::new(
    "warn_on_missing_cuda",
    c"auto",
    "Whether to warn, once per node, when there is no CUDA driver (auto: only where there is a GPU and CUDA support is on)",
    "auto, true or false",
);
static REQUIRE: Parameter = Parameter::new(
    "require_cuda_support",
    c"false",
    "Stop the job in MPI_Init if device buffers would not work",
    "true, false, or a list of p2p, datatype, coll, reduce, ireduce, rma, accumulate and io",
);
static DISPLAY: Parameter = Parameter::new(
    "display_cuda_support",
    c"false",
    "Print one summary of CUDA support for the whole job",
    "true or false",
);
static EXPLAIN: Parameter = Parameter::new(
    "explain_cuda_crash",
    c"true",
    "Explain a segmentation fault that a device buffer may have caused",
    "true or false",
);
static VERBOSE: Parameter = Parameter::new(
    "verbose",
    c"0",
    "How much hook/cuda_aware logs (1: the verdict, 10: the facts, 100: each step)",
    "a number, or off, info, debug or trace",
)
.of_component();

/// The parameters are read-only, so they are read once, when they are registered.
static CURRENT: Mutex<Options> = Mutex::new(Options::DEFAULT);

pub fn current() -> Options {
    CURRENT
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .clone()
}

pub fn register() {
    let parse_warn = |value: &str| match value {
        "auto" => Some(None),
        _ => parse_flag(value).map(Some),
    };
    let mut options = Options::DEFAULT;
    let complaints = &mut options.complaints;
    WARN.register_and_read(&mut options.warn, complaints, parse_warn);
    REQUIRE.register_and_read(&mut options.require, complaints, parse_classes);
    DISPLAY.register_and_read(&mut options.display, complaints, parse_flag);
    EXPLAIN.register_and_read(&mut options.explain_crash, complaints, parse_flag);
    VERBOSE.register_and_read(&mut options.verbosity, complaints, parse_verbosity);
    let fallback = match crate::recorder::is_present() {
        true => FallbackMode::Abort,
        false => FallbackMode::Off,
    };
    fallback_link::register(fallback, complaints);
    *CURRENT.lock().unwrap_or_else(PoisonError::into_inner) = options;
}

#[derive(Clone)]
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
    const DEFAULT: Self = Self {
        warn: None,
        require: Vec::new(),
        display: false,
        explain_crash: true,
        verbosity: LevelFilter::OFF,
        complaints: Vec::new(),
    };
}

fn parse_classes(value: &str) -> Option<Vec<Class>> {
    match parse_flag(value) {
        Some(true) => Some(Class::CORE.into()),
        Some(false) => Some(Vec::new()),
        None => {
            let words = value
                .split(|c: char| c == ',' || c.is_whitespace())
                .filter(|word| !word.is_empty());
            let named: Vec<Class> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
            Some(
                Class::ALL
                    .into_iter()
                    .filter(|class| named.contains(class))
                    .collect(),
            )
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

//! The parameters by which users ask for messages.
//!
//! All are strings, so that a bad value gets our message and never stops Open MPI.

use facts::parse_flag;
use loader::text;
use ompi::variable::Variable;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, PoisonError};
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

/// The parameters are read-only, so they are read once, when they are registered.
static CURRENT: Mutex<Options> = Mutex::new(Options::DEFAULT);

pub fn current() -> Options {
    CURRENT
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .clone()
}

pub fn register() {
    for parameter in [&WARN, &REQUIRE, &DISPLAY, &EXPLAIN, &VERBOSE] {
        let help = [parameter.purpose, ". Valid values: ", parameter.values].concat();
        let mut variable = Variable::of_mpi(parameter.name, &help, 0);
        if parameter.of_component {
            (variable.framework, variable.component) = (c"hook", Some(c"cuda_aware"));
        }
        variable.register_string(&parameter.storage, Some(parameter.default));
    }
    // SAFETY: every parameter has just been registered.
    let options = unsafe { Options::read() };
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

    /// # Safety
    /// The parameters are registered, and Open MPI has not begun to shut down.
    unsafe fn read() -> Self {
        let parse_warn = |value: &str| match value {
            "auto" => Some(None),
            _ => parse_flag(value).map(Some),
        };
        let mut options = Self::DEFAULT;
        let complaints = &mut options.complaints;
        // SAFETY: the caller vouches for the parameters.
        unsafe {
            WARN.read(&mut options.warn, complaints, parse_warn);
            REQUIRE.read(&mut options.require, complaints, parse_classes);
            DISPLAY.read(&mut options.display, complaints, parse_flag);
            EXPLAIN.read(&mut options.explain_crash, complaints, parse_flag);
            VERBOSE.read(&mut options.verbosity, complaints, parse_verbosity);
        }
        options
    }
}

impl Parameter {
    /// Leaves `option` as it is if the value is empty or bad.
    ///
    /// # Safety
    /// As for [`Options::read`].
    unsafe fn read<T>(
        &self,
        option: &mut T,
        complaints: &mut Vec<String>,
        parse: fn(&str) -> Option<T>,
    ) {
        // SAFETY: the storage is null or holds Open MPI's copy of the value.
        let typed = unsafe { text(self.storage.load(Ordering::Acquire)) };
        let value = bare_value(&typed);
        if !value.is_empty() {
            match parse(&value) {
                Some(parsed) => *option = parsed,
                None => complaints.push(self.complaint(&typed)),
            }
        }
    }

    fn complaint(&self, typed: &str) -> String {
        let shown: String = typed.chars().take(60).collect();
        let prefix = if self.of_component {
            "hook_cuda_aware"
        } else {
            "mpi"
        };
        format!(
            "{prefix}_{} is \"{}\", but must be {}; using {}.",
            self.name,
            printable(&shown),
            self.values,
            self.default.to_string_lossy()
        )
    }
}

/// A value in lower case, without quotes or a comment. In a parameter file, Open MPI takes the
/// whole rest of the line for the value (opal/util/keyval/keyval_lex.l, 4.1.6 and 5.0.10).
fn bare_value(typed: &str) -> String {
    let starts_comment = |at: &usize| {
        matches!(
            typed.as_bytes()[*at..],
            [b'#', ..] | [b'/', b'/' | b'*', ..] | [b' ' | b'\t', b';', ..]
        )
    };
    let end = (0..typed.len()).find(starts_comment).unwrap_or(typed.len());
    typed[..end]
        .trim_matches(|c: char| c.is_whitespace() || c == '"' || c == '\'')
        .to_ascii_lowercase()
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
    fn a_comment_or_quotes_do_not_change_a_value() {
        for typed in [
            "True # for GPU jobs",
            "true# x",
            "\"true\" // x",
            "' true'\t; x\r",
            "true /* x */",
        ] {
            assert_eq!(bare_value(typed), "true", "{typed}");
        }
        assert_eq!(bare_value("# nothing"), "");
        assert_eq!(bare_value("p2p;rma"), "p2p;rma");
    }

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

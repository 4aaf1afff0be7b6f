//! An MCA parameter of ours.
//!
//! Each is a string, so that a bad value gets our message and never stops Open MPI.

use crate::variable::Variable;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

pub struct Parameter {
    /// Whether it is named `hook_cuda_aware_NAME` rather than `mpi_NAME`.
    of_component: bool,
    name: &'static str,
    default: &'static CStr,
    purpose: &'static str,
    values: &'static str,
    storage: AtomicPtr<c_char>,
}

impl Parameter {
    pub const fn new(
        name: &'static str,
        default: &'static CStr,
        purpose: &'static str,
        values: &'static str,
    ) -> Self {
        Self {
            of_component: false,
            name,
            default,
            purpose,
            values,
            storage: AtomicPtr::new(null_mut()),
        }
    }

    pub const fn of_component(mut self) -> Self {
        self.of_component = true;
        self
    }

    /// Leaves `option` as it is if the value is empty or bad. A complaint quotes the user's text,
    /// and must be made printable.
    pub fn register_and_read<T>(
        &'static self,
        option: &mut T,
        complaints: &mut Vec<String>,
        parse: fn(&str) -> Option<T>,
    ) {
        let typed = self.register();
        let value = bare_value(&typed);
        if !value.is_empty() {
            match parse(&value) {
                Some(parsed) => *option = parsed,
                None => complaints.push(self.complaint(&typed)),
            }
        }
    }

    fn register(&'static self) -> String {
        let help = [self.purpose, ". Valid values: ", self.values].concat();
        let mut variable = Variable::of_mpi(self.name, &help, 0);
        if self.of_component {
            (variable.framework, variable.component) = (c"hook", Some(c"cuda_aware"));
        }
        variable.register_string(&self.storage, Some(self.default));
        // SAFETY: the storage is null, or holds the copy of the value that Open MPI has just made.
        unsafe { loader::text(self.storage.load(Ordering::Acquire)) }
    }

    fn complaint(&self, typed: &str) -> String {
        let shown: String = typed.chars().take(60).collect();
        let prefix = if self.of_component {
            "hook_cuda_aware"
        } else {
            "mpi"
        };
        format!(
            "{prefix}_{} is \"{shown}\", but must be {}; using {}.",
            self.name,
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
}

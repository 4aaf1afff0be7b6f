//! Skips a test that lacks a build or a tool.

use std::env;
use std::io::{self, Write};

/// Gives up a test for want of something that CI installs; with `CI=true` that is a failure.
pub fn skip<T>(missing: &str) -> Option<T> {
    let under_ci = env::var("CI").is_ok_and(|value| value == "true");
    assert!(!under_ci, "CI may not skip a test: {missing}");
    say(&format!("skipped: {missing}"));
    None
}

/// Prints a line even when the test passes; `eprintln!` would be captured.
pub fn say(line: &str) {
    io::stderr()
        .write_all(format!("{line}\n").as_bytes())
        .unwrap();
}

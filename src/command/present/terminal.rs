//! Writes to standard output and error, with colour and progress only on a terminal.

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use verdict::Answer;
use verdict::render::printable;

use crate::process;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

pub fn colour(answer: Answer) -> Style {
    match answer {
        Answer::Yes => AnsiColor::Green.on_default(),
        Answer::No => AnsiColor::Red.on_default(),
        Answer::Unknown => AnsiColor::Yellow.on_default(),
    }
}

/// `mpirun` gives its ranks a terminal of its own, wherever their output then goes.
fn is_forwarded() -> bool {
    process::place().is_some()
}

/// Prints text for people. Its colours are dropped unless they are wanted.
pub fn print(text: &str) -> Result<()> {
    let colours = if is_forwarded() {
        ColorChoice::Never
    } else {
        ColorChoice::Auto
    };
    write_out(AutoStream::new(io::stdout(), colours), text.as_bytes())
}

/// As [`print`], where standard output belongs to a job.
pub fn print_to_stderr(text: &str) {
    let _ = AutoStream::auto(io::stderr()).write_all(text.as_bytes());
}

/// Prints exactly these bytes, for a program to read.
pub fn print_raw(bytes: &[u8]) -> Result<()> {
    write_out(io::stdout(), bytes)
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    print_raw(format!("{value:#}\n").as_bytes())
}

/// A reader that has closed the pipe has seen all it wants, and the exit status still counts.
fn write_out(mut out: impl Write, bytes: &[u8]) -> Result<()> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// The columns to fill with prose. `None` for any other reader than a terminal.
pub fn width() -> Option<usize> {
    width_of(io::stdout())
}

pub fn width_of(stream: impl AsFd) -> Option<usize> {
    let size = rustix::termios::tcgetwinsize(stream).ok()?;
    (size.ws_col >= 40 && !is_forwarded()).then(|| size.ws_col.min(100).into())
}

/// Breaks a line of prose between words to fit the terminal; leaves it whole for any other reader.
pub fn wrap(line: &str, hanging_indent: usize) -> String {
    wrap_to(width(), line, hanging_indent)
}

pub fn wrap_to(width: Option<usize>, line: &str, hanging_indent: usize) -> String {
    let Some(width) = width else {
        return format!("{line}\n");
    };
    let indent = " ".repeat(hanging_indent);
    let options = textwrap::Options::new(width)
        .subsequent_indent(&indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(line, options) + "\n"
}

pub fn complain(text: &str) {
    let lines: Vec<_> = text.lines().map(printable).collect();
    let _ = io::stderr().write_all(format!("ompi-cuda-info: {}\n", lines.join("\n")).as_bytes());
}

pub fn warn(text: &str) {
    complain(&format!("warning: {text}"));
}

/// One line on standard error that is rewritten in place, and erased when this is dropped.
#[derive(Default)]
pub struct Progress {
    width: usize,
}

impl Progress {
    pub fn show(&mut self, text: &str) {
        if io::stderr().is_terminal() && !is_forwarded() {
            let _ = write!(io::stderr(), "\r{text:<0$}\r", self.width);
            self.width = text.len();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.width > 0 {
            self.show("");
        }
    }
}

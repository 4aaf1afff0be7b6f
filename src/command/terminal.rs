//! Writes to standard output and error, with colour and progress only on a terminal.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};

/// A reader that has closed the pipe has seen all it wants, and the exit status still counts.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn complain(text: &str) {
    let _ = writeln!(anstream::stderr(), "ompi-cuda-info: {text}");
}

/// One line on standard error that is rewritten in place, and erased when this is dropped.
#[derive(Default)]
pub struct Progress {
    width: usize,
}

impl Progress {
    pub fn show(&mut self, text: &str) {
        if io::stderr().is_terminal() {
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

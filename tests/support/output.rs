//! Running a process with its output capped, and what it left.

use std::fmt;
use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// A hung job can log hundreds of thousands of lines.
const MAX_BYTES: u64 = 1 << 20;

/// Shows as the command with all its output, for assertion messages.
pub struct Output {
    /// The exit status as a shell reports it: 128 + N after signal N.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
    description: String,
}

impl Output {
    pub(crate) fn of(mut command: Command, description: String) -> Self {
        let start = Instant::now();
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let stderr = thread::spawn(|| read_capped(stderr));
        let stdout = read_capped(stdout);
        let status = child.wait().unwrap();
        Self {
            status: status
                .code()
                .unwrap_or_else(|| 128 + status.signal().unwrap()),
            stdout,
            stderr: stderr.join().unwrap(),
            elapsed: start.elapsed(),
            description,
        }
    }

    #[track_caller]
    pub fn expect_success(self) -> Self {
        assert!(self.status == 0, "{self}");
        self
    }

    /// Standard output as JSON, whatever the exit status.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("not JSON: {error}\n{self}"))
    }
}

impl fmt::Display for Output {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            status,
            stdout,
            stderr,
            elapsed,
            description,
        } = self;
        writeln!(
            out,
            "{description}\nexit status {status} after {elapsed:.1?}"
        )?;
        write!(out, "--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}

fn read_capped(mut pipe: impl Read) -> String {
    let mut bytes = Vec::new();
    pipe.by_ref()
        .take(MAX_BYTES)
        .read_to_end(&mut bytes)
        .unwrap();
    io::copy(&mut pipe, &mut io::sink()).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

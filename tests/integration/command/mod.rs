//! `ompi-cuda-info`, run as a user would run it.

mod bandwidth;
mod explain;
mod exports;
mod install;
mod joined;
mod launch;
mod manual;
mod report;
mod run;
mod sites;
mod verify;

use std::fs;

use support::{CONDA_4, Job, Output, write_script};

/// A working setup on the build that starts fastest.
const HEALTHY: &str = "+no-plugin opal_cuda_support=1";

/// Prints what a run has left behind: processes, and files at home, in `TMPDIR` and in shared memory.
/// Only a sandbox of its own can tell, so tests that use it ask for a simulated setting.
const LEFTOVERS: &str = r#"
    echo leftovers:
    cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' '\n' | grep -axE 'mpirun|prterun|rank'
    find . "$TMPDIR" /dev/shm/ ! -type d ! -name sabotaged
"#;

/// A job in which Open MPI misbehaves as `tests/programs/sabotage.c` describes.
fn sabotaged(settings: &str) -> Option<Job> {
    let mut job = Job::new(CONDA_4, &format!("{HEALTHY} +two-devices {settings}"))?;
    let library = job.compile(
        "tests/programs/sabotage.c",
        &["-shared", "-fPIC", "-Wl,--as-needed"],
    );
    job.set("LD_PRELOAD", library);
    Some(job)
}

fn manual_of_the_command() -> String {
    let page = |name| fs::read_to_string(support::root().join("docs").join(name)).unwrap();
    page("command.md") + &page("verify.md")
}

/// The command could not tell, and said why in a few lines that contain `cause`.
#[track_caller]
fn assert_refused(output: &Output, cause: &str) {
    assert_eq!(output.status, 2, "{output}");
    assert!(output.stderr.contains(cause), "{output}");
    assert!(output.stderr.lines().count() <= 14, "{output}");
}

/// Standard output, without what differs between machines and runs.
fn portable(job: &Job, output: &Output) -> String {
    without_particulars(job, &output.stdout)
}

fn without_particulars(job: &Job, text: &str) -> String {
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    let mut text = text.replace(job.home().to_str().unwrap(), "HOME");
    for (pattern, replacement) in [
        (
            format!(r"{}\b", regex::escape(job.build.prefix.to_str().unwrap())),
            "PREFIX",
        ),
        (r"\S+/libcuda\.so\.1".into(), "DRIVER/libcuda.so.1"),
        (format!(r"\b{}\b", regex::escape(host.trim())), "HOST"),
    ] {
        text = regex::Regex::new(&pattern)
            .unwrap()
            .replace_all(&text, replacement)
            .into_owned();
    }
    text
}

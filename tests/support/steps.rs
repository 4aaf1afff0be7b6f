//! Runs `tests/programs/steps.c`, for the tests of the plugin's life in a process.

use crate::{CONDA_4, CONDA_5, Job, Output};

/// The settings on both CUDA builds, as far as they are there.
pub fn on_both(settings: &str) -> impl Iterator<Item = Job> {
    [CONDA_4, CONDA_5]
        .into_iter()
        .filter_map(move |build| Job::new(build, settings))
}

/// As a singleton.
#[track_caller]
pub fn alone(job: &Job, steps: &str) -> Output {
    with_words(steps, |words| {
        job.run(job.compile("tests/programs/steps.c", &[]), words)
    })
}

/// Under `mpirun`.
#[track_caller]
pub fn together(job: &Job, steps: &str) -> Output {
    with_words(steps, |words| {
        job.mpirun(job.compile("tests/programs/steps.c", &[]), words)
    })
}

fn with_words(steps: &str, run: impl FnOnce(&[&str]) -> Output) -> Output {
    let words = shlex::split(steps).unwrap();
    run(&words.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Asserts that the job finished, having printed just these lines.
#[track_caller]
pub fn assert_printed(output: Output, lines: &str) -> Output {
    let printed: Vec<_> = output.stdout.split_whitespace().collect();
    assert_eq!(
        (output.status, printed.join(" ")),
        (0, format!("{lines} done").trim().into()),
        "{output}"
    );
    output
}

/// How many messages the plugin printed.
pub fn messages(output: &Output) -> usize {
    output.stderr.matches("ompi-cuda-aware: ").count()
}

//! mpi4py's own test suite ends the same way for each test, with and without the plugin.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use regex::Regex;

use crate::{fetch, job};
use support::{CONDA_4, CONDA_5, Job, say};

const RANKS: usize = 2;

/// Each rank logs to a file of its own.
const SUITE: &str = r#"exec "$0/bin/python" -B "$0/source/test/main.py" --verbose "$@" 2>log-$OMPI_COMM_WORLD_RANK"#;

#[test]
fn on_4_1_under_ob1() {
    compare(CONDA_4, "pml=ob1");
}

#[test]
fn on_4_1_under_ucx() {
    compare(CONDA_4, "+ucx");
}

#[test]
fn on_5_0_under_ob1() {
    compare(CONDA_5, "pml=ob1");
}

#[test]
fn on_5_0_under_ucx() {
    compare(CONDA_5, "+ucx");
}

fn compare(build: &str, settings: &str) {
    let [with, without] = [("", "true"), ("+no-plugin", "None")].map(|(plugin, answer)| {
        let mut job = job(
            build,
            &format!("opal_cuda_support=1 {settings} {plugin} --ranks={RANKS}"),
        );
        job.set("MPI4PY_LIBMPI", job.build.library("libmpi.so.40"));
        job.set_deadline(Duration::from_secs(1800));
        assert_answer(&job, answer);
        outcomes(&job)
    });
    let tests: BTreeSet<_> = with.keys().chain(without.keys()).collect();
    let differences: Vec<_> = tests
        .into_iter()
        .map(|test| (test, with.get(test), without.get(test)))
        .filter(|(_, with, without)| with != without)
        .collect();
    assert!(differences.is_empty(), "with and without: {differences:#?}");

    let mut tally = BTreeMap::new();
    for (_, outcome) in with.iter().filter(|((rank, _), _)| *rank == 0) {
        *tally.entry(outcome.as_str()).or_insert(0) += 1;
    }
    say(&format!(
        "mpi4py on {build} [{settings}], rank 0: {tally:?}"
    ));
    assert!(tally["ok"] > 1000, "{tally:?}");
}

/// Shows that the plugin is, or is not, in the processes that the suite runs in.
fn assert_answer(job: &Job, answer: &str) {
    let ask = "from mpi4py import MPI; print(MPI.INFO_ENV.get('mpi_runtime_cuda_support'))";
    let output = job.mpirun(fetch("mpi4py").join("bin/python"), &["-c", ask]);
    assert_eq!(output.stdout.matches(answer).count(), RANKS, "{output}");
}

/// The word that unittest gave to each test on each rank.
fn outcomes(job: &Job) -> BTreeMap<(usize, String), String> {
    let mpi4py = fetch("mpi4py");
    let output = job.mpirun("bash", &["-c", SUITE, mpi4py.to_str().unwrap()]);
    let result = Regex::new(r"(?ms)^test\w+ \((\S+)\) \.\.\. .*?\b(ok$|skipped|FAIL$|ERROR$|expected failure$|unexpected success$)").unwrap();
    let mut outcomes = BTreeMap::new();
    for rank in 0..RANKS {
        let log = fs::read_to_string(job.home().join(format!("log-{rank}"))).unwrap();
        let before = outcomes.len();
        for (_, [test, outcome]) in result.captures_iter(&log).map(|found| found.extract()) {
            outcomes.insert((rank, test.into()), outcome.into());
        }
        let total = format!("\nRan {} tests", outcomes.len() - before);
        let ending: Vec<_> = log.lines().rev().take(20).collect();
        assert!(
            log.contains(&total),
            "the log of rank {rank} ends, last line first: {ending:#?}\n{output}"
        );
    }
    outcomes
}

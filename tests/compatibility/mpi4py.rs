//! mpi4py's own test suite ends the same way for each test, with and without the plugin. With
//! the fallback it does so on device arrays too.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use regex::Regex;

use crate::{fetch, job};
use support::cases::{CASES, STAGE};
use support::{CONDA_4, CONDA_5, DEBIAN, Job, root, say};

const RANKS: usize = 2;

/// Each rank logs to a file of its own.
const LOGGED: &str = r#"exec "$0" -B "$@" --verbose 2>log-$OMPI_COMM_WORLD_RANK"#;

/// The tests of buffers, but for partitioned calls and `MPI_Pack_external`, which are not staged.
const BUFFER_TESTS: [&str; 6] = [
    "-i",
    "test_(cco.*(buf|vec)|p2p_buf|pack)",
    "-e",
    "test_p2p_buf_part",
    "-x",
    "External",
];

/// The word that unittest gave to each test on each rank.
type Outcomes = BTreeMap<(usize, String), String>;

#[test]
fn on_4_1_under_ob1() {
    compare(CONDA_4, "opal_cuda_support=1 pml=ob1");
}

#[test]
fn on_4_1_under_ucx() {
    compare(CONDA_4, "opal_cuda_support=1 +ucx");
}

#[test]
fn on_5_0_under_ob1() {
    compare(CONDA_5, "opal_cuda_support=1 pml=ob1");
}

#[test]
fn on_5_0_under_ucx() {
    compare(CONDA_5, "opal_cuda_support=1 +ucx");
}

#[test]
fn staged_on_a_build_without_cuda() {
    compare(DEBIAN, STAGE);
}

#[test]
fn staged_on_5_0_with_cuda_support_off() {
    compare(CONDA_5, &format!("{STAGE} opal_cuda_support=0 pml=ob1"));
}

#[test]
fn device_arrays_on_a_build_without_cuda() {
    compare_device_arrays(DEBIAN);
}

/// Only here does mpi4py have persistent collectives.
#[test]
fn device_arrays_on_5_0_with_cuda_support_off() {
    compare_device_arrays(CONDA_5);
}

/// The job with the plugin, which says yes, and the job without it.
fn jobs(build: &str, settings: &str) -> [Job; 2] {
    [("", "true"), ("+no-plugin", "None")].map(|(plugin, answer)| {
        let mut job = job(build, &format!("{settings} {plugin} --ranks={RANKS}"));
        match build {
            DEBIAN => job.set("MPI4PY_LIBMPI", "libmpi.so.40"),
            _ => job.set("MPI4PY_LIBMPI", job.build.library("libmpi.so.40")),
        }
        job.set_deadline(Duration::from_secs(1800));
        assert_answer(&job, answer);
        job
    })
}

fn test_folder() -> String {
    format!("{}/source/test", fetch("mpi4py").display())
}

fn compare(build: &str, settings: &str) {
    let suite = format!("{}/main.py", test_folder());
    let [with, without] = jobs(build, settings).map(|job| outcomes(&job, &[&suite]));
    assert_same(&format!("{build} [{settings}]"), &with, &without, 1000);
}

fn compare_device_arrays(build: &str) {
    let [with, without] = jobs(build, &format!("{STAGE} opal_cuda_support=0 pml=ob1"));
    let script = root().join(CASES).join("device_arrays.py");
    let (folder, suite) = (test_folder(), format!("{}/main.py", test_folder()));
    let on_device = [&[script.to_str().unwrap(), &folder], &BUFFER_TESTS[..]].concat();
    let on_host = [&[&suite, "--no-numpy"], &BUFFER_TESTS[..]].concat();
    assert_same(
        &format!("{build} with device arrays"),
        &outcomes(&with, &on_device),
        &outcomes(&without, &on_host),
        300,
    );
}

fn assert_same(what: &str, with: &Outcomes, without: &Outcomes, least_passes: usize) {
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
    say(&format!("mpi4py on {what}, rank 0: {tally:?}"));
    assert!(tally["ok"] > least_passes, "{tally:?}");
}

/// Shows that the plugin is, or is not, in the processes that the suite runs in.
fn assert_answer(job: &Job, answer: &str) {
    let ask = "from mpi4py import MPI; print(MPI.INFO_ENV.get('mpi_runtime_cuda_support'))";
    let output = job.mpirun(fetch("mpi4py").join("bin/python"), &["-c", ask]);
    assert_eq!(output.stdout.matches(answer).count(), RANKS, "{output}");
}

fn outcomes(job: &Job, script: &[&str]) -> Outcomes {
    let python = fetch("mpi4py").join("bin/python");
    let output = job.mpirun(
        "bash",
        &[&["-c", LOGGED, python.to_str().unwrap()], script].concat(),
    );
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

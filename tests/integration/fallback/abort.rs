//! `mpi_cuda_fallback=abort` stops the calls that would fail, and no others.

use support::cases::OB1;
use support::{CONDA_4, DEBIAN, Job, Output};

fn run(build: &str, settings: &str, arguments: &[&str]) -> Option<Output> {
    let job = Job::new(build, &format!("mpi_cuda_fallback=abort {OB1} {settings}"))?;
    Some(job.mpirun(job.compile("tests/programs/staged.c", &[]), arguments))
}

#[track_caller]
fn assert_stops(output: Option<Output>, phrases: &[&str]) {
    let Some(output) = output else { return };
    assert!(
        output.status != 0 && !output.stdout.contains("returned"),
        "{output}"
    );
    assert_eq!(
        output.stderr.matches("stopping the job").count(),
        1,
        "{output}"
    );
    for phrase in phrases {
        assert!(output.stderr.contains(phrase), "{phrase}\n{output}");
    }
}

#[test]
fn it_names_rank_call_memory_cause_and_fix() {
    let phrases = [
        "rank 0 on ",
        "called MPI_Sendrecv on device memory from a pool",
        "[ompi-built-without-cuda]",
        "export OMPI_MCA_mpi_cuda_fallback=stage",
    ];
    assert_stops(run(DEBIAN, "", &["sendrecv", "pool"]), &phrases);
    assert_stops(run(DEBIAN, "", &["pack"]), &["called MPI_Pack on"]);
}

#[test]
fn beside_a_native_path_it_stops_only_what_fails() {
    let run = |call| run(CONDA_4, "opal_cuda_support=1", &[call]);
    run("sendrecv").map(Output::expect_success);
    assert_stops(
        run("iallreduce"),
        &["called MPI_Iallreduce on", "[ireduce-unsupported]"],
    );
}

#[test]
fn it_lets_through_what_works_without_cuda_support() {
    for arguments in [&["iallreduce", "managed"][..], &["empty"], &["host"]] {
        if let Some(output) = run(DEBIAN, "", arguments) {
            assert_eq!(output.expect_success().stderr, "", "{arguments:?}");
        }
    }
}

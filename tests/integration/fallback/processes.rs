//! The ways in which programs start MPI and CUDA.

use std::process::Command;

use support::cases::{CASES, OB1, STAGE, attempt, expect_passed, pass};
use support::{CONDA_5, DEBIAN, Job, root, simulated, skip};

fn job(build: &str, settings: &str) -> Option<Job> {
    Job::new(build, &format!("{STAGE} {OB1} {settings}"))
}

fn check(build: &str, settings: &str, arguments: &str) {
    if let Some(job) = job(build, settings) {
        pass(&job, &format!("--sample 20 {arguments}"));
    }
}

#[test]
fn a_context_made_after_mpi_init_serves_and_the_fallback_never_starts_cuda() {
    let Some(job) = job(DEBIAN, "+two-devices") else {
        return;
    };
    pass(&job, "--sample 20 --context after");
    let mut calls = job.driver_calls();
    calls.retain(|call| call.function == "cuInit");
    let program = CASES.rsplit('/').next().unwrap();
    assert!(
        calls.len() == 2 && calls.iter().all(|call| call.caller == program),
        "{calls:?}"
    );
}

#[test]
fn the_context_need_not_be_the_primary_one() {
    check(DEBIAN, "", "--context created");
}

/// Pool memory has no context of its own either.
#[test]
fn no_context_need_be_current() {
    check(DEBIAN, "", "--context none --memory pool");
}

/// Many programs call `cudaDeviceReset` before `MPI_Finalize`, and some go on after it.
#[test]
fn the_gpu_may_be_reset() {
    check(DEBIAN, "", "--context reset");
}

#[test]
fn a_rank_may_use_several_gpus() {
    check(DEBIAN, "+two-devices", "--gpus 2");
}

#[test]
fn threads_may_call_at_once() {
    for build in [DEBIAN, CONDA_5] {
        check(build, "", "--start multiple --sample 1 threads");
    }
}

#[test]
fn sessions_need_no_mpi_init() {
    check(CONDA_5, "", "--start session");
}

#[test]
fn spawned_ranks_stage_too() {
    check(DEBIAN, "--ranks=1", "--start spawn");
}

/// To MPI, a rank that stages by hand is one with host buffers.
#[test]
fn a_peer_may_lack_the_plugin_and_stage_by_hand() {
    let Some(job) = job(DEBIAN, "--ranks=3") else {
        return;
    };
    let odd_rank = r#"bash -c '
        [[ $OMPI_COMM_WORLD_RANK != 1 ]] || HOME=/nowhere exec "$0" "$@" --memory host
        exec "$0" "$@"'"#;
    expect_passed(attempt(&job, odd_rank, "--sample 20"));
}

#[test]
fn fortran_is_staged() {
    let Some(job) = job(DEBIAN, "") else {
        return;
    };
    if which::which("gfortran").is_err() {
        return skip("no gfortran").unwrap_or_default();
    }
    let program = job.home().join("ring");
    let compiled = Command::new(job.build.program("mpifort"))
        .arg(root().join("tests/programs/fallback/ring.f90"))
        .arg(simulated("").join("libcuda.so.1"))
        .arg("-o")
        .arg(&program)
        .output()
        .unwrap();
    assert!(compiled.status.success(), "{compiled:?}");
    let output = job.mpirun(program, &[]).expect_success();
    assert_eq!(output.stdout, "the results are right\n", "{output}");
}

//! Direct launches by a real Slurm with PMIx, with no `mpirun` or daemon of Open MPI.

use crate::{fetch, job};
use support::hosts::{SUMMARY, WORLD, assert_said_once, roll_call};
use support::{CONDA_4, CONDA_5, DEBIAN, Job, Output, root};

const SRUN: &str = "srun --mpi=pmix --ntasks=4";
/// Runs what follows, with no GPU for rank 2.
const ONE_ODD: &str =
    r#"bash -c '((SLURM_PROCID == 2)) && export CUDA_VISIBLE_DEVICES=; exec "$@"' -"#;

/// Runs a script beside a fresh Slurm. `$0` is `tests/programs/world.c`, compiled.
#[track_caller]
fn with_slurm(job: &Job, script: &str) -> Output {
    let (slurm, world) = (fetch("slurm"), job.compile(WORLD, &[]));
    let arguments = [
        slurm.to_str().unwrap(),
        "bash",
        "-c",
        script,
        world.to_str().unwrap(),
    ];
    job.run(root().join("tests/compatibility/with-slurm"), &arguments)
}

fn cuda_jobs(settings: &str) -> [Job; 2] {
    [CONDA_4, CONDA_5].map(|build| job(build, &format!("opal_cuda_support=1 {settings}")))
}

#[test]
fn every_rank_gets_its_answer_and_nothing_more_is_printed() {
    for (build, settings, answer) in [
        (DEBIAN, "", "false"),
        (CONDA_4, "opal_cuda_support=1 pml=ob1", "true"),
        (CONDA_4, "opal_cuda_support=1 +ucx", "true"),
        (CONDA_5, "opal_cuda_support=1 pml=ob1", "true"),
        (CONDA_5, "opal_cuda_support=1 +ucx", "true"),
    ] {
        let [with, without] = [("", answer), ("+no-plugin", "absent")].map(|(plugin, answer)| {
            let job = job(build, &format!("{settings} {plugin}"));
            let output = with_slurm(&job, &format!("{SRUN} $0")).expect_success();
            let expected = [0, 1, 2, 3].map(|rank| format!("parent {rank} on node1: {answer}"));
            assert_eq!(roll_call(&output), expected, "{output}");
            output
        });
        assert_eq!(with.stderr, without.stderr, "{with}");
    }
}

#[test]
fn the_summary_names_the_odd_rank() {
    for job in cuda_jobs("btl=self,tcp mpi_display_cuda_support=1") {
        let output = with_slurm(&job, &format!("{SRUN} {ONE_ODD} $0")).expect_success();
        let odd = "[no-device]\n    1 rank: 2\n    1 host: node1\n";
        assert_said_once(&output, &[SUMMARY, "    3 ranks: 0-1,3\n", odd]);
    }
}

#[test]
fn the_odd_rank_stops_the_whole_step() {
    for job in cuda_jobs("btl=self,tcp mpi_require_cuda_support=1") {
        let output = with_slurm(&job, &format!("{SRUN} {ONE_ODD} $0"));
        assert!(output.status != 0 && output.stdout.is_empty(), "{output}");
        assert_said_once(&output, &["stopping the job", "(rank 2 on node1)"]);
    }
}

#[test]
fn the_command_reports_on_the_step_that_it_is_in() {
    for job in cuda_jobs("btl=self,tcp +no-plugin") {
        let output = with_slurm(&job, &format!("{SRUN} ompi-cuda-info --json")).expect_success();
        let report = output.json();
        assert!(
            report["support"] == true && report["open_mpi"]["mpirun"].is_null(),
            "{output}"
        );

        let output = with_slurm(&job, &format!("{SRUN} {ONE_ODD} ompi-cuda-info"));
        assert!(
            output.status == 1 && output.stdout.contains("1 rank: 2\n"),
            "{output}"
        );
    }
}

#[test]
fn the_command_verifies_the_step_that_it_is_in() {
    for job in [cuda_jobs("pml=ob1"), cuda_jobs("+ucx")].iter().flatten() {
        let script = "srun --mpi=pmix --ntasks=2 ompi-cuda-info verify --json";
        let output = with_slurm(job, script).expect_success();
        let report = output.json();
        assert!(
            report["measured"]["p2p"] == "works" && report["open_mpi"]["mpirun"].is_null(),
            "{output}"
        );
    }
}

#[test]
fn the_command_starts_its_own_job_in_an_allocation_or_a_lone_task() {
    for job in cuda_jobs("") {
        for launcher in [
            "salloc --ntasks=1",
            "srun --mpi=pmix --ntasks=1",
            "srun --mpi=none --ntasks=1",
        ] {
            let output =
                with_slurm(&job, &format!("{launcher} ompi-cuda-info --json")).expect_success();
            let report = output.json();
            assert!(
                report["support"] == true && report["open_mpi"]["mpirun"].is_string(),
                "{output}"
            );
        }
    }
}

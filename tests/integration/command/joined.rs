//! `ompi-cuda-info` as the ranks of a job that `mpirun` has started.

use serde_json::json;

use super::{HEALTHY, portable};
use support::{Build, CONDA_4, CONDA_5, DEBIAN, Job};

const MPIRUN: &str = "mpirun --allow-run-as-root --oversubscribe --bind-to none";

/// Runs it with rank 2 blind to its GPUs.
fn with_one_odd_rank(options: &str) -> String {
    format!(
        "{MPIRUN} -n 4 sh -c '[ $OMPI_COMM_WORLD_RANK = 2 ] && export CUDA_VISIBLE_DEVICES=; exec ompi-cuda-info {options}'"
    )
}

#[test]
fn rank_0_prints_one_report_in_which_the_odd_rank_stands_out() {
    let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} +two-devices")) else {
        return;
    };
    let output = job.shell(&with_one_odd_rank(""));
    assert_eq!(output.status, 1, "{output}");
    insta::assert_snapshot!("odd_rank", portable(&job, &output));

    let report = job.shell(&with_one_odd_rank("--json")).json();
    let groups = report["groups"]
        .as_array()
        .unwrap()
        .iter()
        .map(|group| json!([group["support"], group["ranks"]]));
    assert_eq!(
        groups.collect::<Vec<_>>(),
        [json!([true, [0, 1, 3]]), json!([false, [2]])]
    );
    assert_eq!(report["findings"][0]["code"], "no-device");
}

#[test]
fn hosts_are_grouped_by_verdict_in_ranges() {
    let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} +two-devices btl=self,tcp")) else {
        return;
    };
    // Each rank gets a host name of its own, which the shared-memory transports would not survive.
    let rank = "unshare --uts sh -c \"hostname gpu0$OMPI_COMM_WORLD_RANK; exec ompi-cuda-info\"";
    let output = job.shell(&with_one_odd_rank("").replace("ompi-cuda-info", rank));
    assert!(
        output.stdout.contains("3 hosts: gpu[00-01,03]\n")
            && output.stdout.contains("1 host: gpu02\n"),
        "{output}"
    );
}

#[test]
fn it_takes_the_library_of_its_launcher_rather_than_that_on_the_path() {
    for (build, version) in [(CONDA_4, "4.1.6"), (CONDA_5, "5.0.10")] {
        let (Some(job), Some(build)) = (Job::new(DEBIAN, HEALTHY), Build::find(build)) else {
            return;
        };
        let mpirun = build.program("mpirun");
        let output = job.shell(&format!(
            "(exec -a mpirun '{}' {} -n 2 ompi-cuda-info --json)",
            mpirun.display(),
            &MPIRUN[7..]
        ));
        assert_eq!(output.json()["open_mpi"]["version"], version, "{output}");
    }
}

#[test]
fn ranks_that_do_not_find_each_other_name_the_launcher() {
    let Some(job) = Job::new(
        CONDA_4,
        &format!("{HEALTHY} OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2"),
    ) else {
        return;
    };
    super::assert_refused(&job.command(&[]), "does not belong to this launcher");
}

#[test]
fn a_lone_task_of_srun_starts_its_own_job() {
    let step = "SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0 PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0";
    let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} {step}")) else {
        return;
    };
    assert_eq!(
        job.command(&["--json"]).expect_success().json()["groups"][0]["ranks"],
        json!([0, 1])
    );
}

#[test]
fn an_abort_in_selection_is_reported_once() {
    let Some(job) = Job::new(
        CONDA_4,
        &format!("{HEALTHY} pml=ucx pml_ucx_tls=none --ranks=3"),
    ) else {
        return;
    };
    let output = job.mpirun("ompi-cuda-info", &["--json"]);
    assert_eq!(
        (output.status, &output.json()["pml"]),
        (1, &json!("none")),
        "{output}"
    );
}

#[test]
fn a_hang_in_mpi_init_and_a_missing_library_are_each_named_once() {
    let Some(job) = super::sabotaged("SABOTAGE_INIT=hang --ranks=3") else {
        return;
    };
    for (options, cause) in [
        (["--timeout", "0.5"], "MPI_Init hung"),
        (["--prefix", "/nonexistent"], "no Open MPI in"),
    ] {
        let output = job.mpirun("ompi-cuda-info", &[&["--json"], &options[..]].concat());
        assert_eq!(
            (output.status, output.stderr.matches(cause).count()),
            (2, 1),
            "{output}"
        );
        assert!(
            output.json()["error"].as_str().unwrap().contains(cause),
            "{output}"
        );
    }
}

#[test]
fn a_job_whose_rank_0_is_another_program_gets_exactly_one_json_object() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    let output = job.shell(&format!(
        "{MPIRUN} -n 1 sleep 100 : -n 3 ompi-cuda-info --json --timeout 2"
    ));
    let error = &output.json()["error"];
    assert!(
        error.as_str().unwrap().contains("MPI_Init hung"),
        "{output}"
    );
    assert_eq!(
        (
            output.status,
            output.stderr.matches("MPI_Init hung").count()
        ),
        (2, 1),
        "{output}"
    );
}

#[test]
fn a_job_that_starts_late_is_not_ended_once_mpi_init_has_returned() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin") else {
        return;
    };
    // Rank 1's time runs out while it waits for rank 0. A full pipe then holds up the report until
    // rank 1's turn to complain has passed.
    let late = "sleep 0.7; { yes '' | head -c 65536; ompi-cuda-info; } | { sleep 4; grep .; }";
    let output = job.shell(&format!(
        "{MPIRUN} -n 1 bash -c \"{late}\" : -n 1 ompi-cuda-info --timeout 0.1"
    ));
    assert!(
        output.stdout.starts_with("NO  ") && !output.stderr.contains("hung"),
        "{output}"
    );
}

#[test]
fn a_rank_that_differs_only_in_rma_stands_out_with_its_cause() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    let output = job.shell(&format!(
        "{MPIRUN} -n 2 ompi-cuda-info : -n 1 ompi-cuda-info --thread-level multiple"
    ));
    for text in ["rma=no\n    1 rank: 2\n", "[rma-unsupported]"] {
        assert!(output.stdout.contains(text), "{output}");
    }
}

#[test]
fn where_one_rank_makes_mpi_init_hang_it_is_the_one_to_report() {
    let Some(job) = Job::new(support::CONDA_5, HEALTHY) else {
        return;
    };
    let script =
        "((OMPI_COMM_WORLD_RANK)) && export CUDA_VISIBLE_DEVICES=; exec ompi-cuda-info --timeout 6";
    let output = job.mpirun("bash", &["-c", script]);
    assert!(
        output.status == 2
            && output.stderr.contains("hung on rank 1")
            && output.stderr.contains("[no-device]"),
        "{output}"
    );
}

#[test]
fn verify_measures_that_job() {
    let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} --ranks=3")) else {
        return;
    };
    let report = job
        .mpirun("ompi-cuda-info", &["verify", "--json", "--bandwidth"])
        .expect_success()
        .json();
    let measured = ["p2p", "ireduce", "rma", "io"].map(|class| &report["measured"][class]);
    assert_eq!(
        measured,
        ["works", "fails", "works", "skipped"],
        "{report:#}"
    );
    assert!(
        report["bandwidth"]["direct"]["latency_us"].as_f64() > Some(0.0),
        "{report:#}"
    );
}

#[test]
fn verify_reports_what_it_has_when_a_check_hangs_that_job() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin +two-devices") else {
        return;
    };
    let output = job.mpirun("ompi-cuda-info", &["verify", "--json"]);
    let report = output.json();
    assert_eq!(
        [&report["measured"]["p2p"], &report["measured"]["rma"]],
        ["fails", "fails"],
        "{output}"
    );
    assert!(
        output.status == 1 && output.stderr.lines().count() < 30,
        "{output}"
    );
}

#[test]
fn verify_tries_nothing_unless_every_rank_has_a_gpu() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    let output = job.shell(&with_one_odd_rank("verify --json"));
    assert_eq!(
        (output.status, &output.json()["measured"]["p2p"]),
        (1, &json!("skipped")),
        "{output}"
    );
}

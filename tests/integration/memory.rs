//! The kinds of memory, CUDA IPC that fails, and unknowns that the command settles by measuring.
//! The matrix holds the prediction for each kind against transfers.

use serde_json::{Value, json};

use support::{CONDA_4, CONDA_5, Job, Output, cases};

const ON: &str = "opal_cuda_support=1";
const MPIRUN: &str = "mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2";

/// As Slurm's `--gpus-per-task=1` does, this shows each rank only a GPU of its own.
const BOUND: &str = "sh -c 'CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_RANK exec \"$@\"' sh";

/// Enough messages for btl/smcuda to have set up CUDA IPC.
const SENDS: &str = "p2p/send p2p/sendrecv --variant dense --counts 3,20000";

#[track_caller]
fn finding(report: &Value, code: &str) -> Value {
    let mut findings = report["findings"].as_array().unwrap().iter();
    let found = findings.find(|finding| finding["code"] == code);
    found
        .unwrap_or_else(|| panic!("no {code} in {report:#}"))
        .clone()
}

fn apply_fix(job: &mut Job, finding: &Value) {
    for (name, value) in finding["fix"]["env"].as_object().unwrap() {
        job.set(name, value.as_str().unwrap());
    }
}

fn bound(job: &Job, arguments: &str) -> Output {
    job.shell(&format!("{MPIRUN} {BOUND} ompi-cuda-info {arguments}"))
}

/// The report says yes, warns of nothing, and advises no setting about CUDA IPC.
#[track_caller]
fn assert_cured(job: &Job) {
    let report = bound(job, "--json").expect_success().json();
    for finding in report["findings"].as_array().unwrap() {
        assert_eq!(finding["severity"], "note", "{finding}");
        let settings = finding["fix"]["env"].to_string();
        assert!(
            !settings.contains("cuda_ipc") && !settings.contains("UCX_TLS"),
            "{finding}"
        );
    }
}

#[test]
fn one_gpu_for_each_task_breaks_cuda_ipc_under_smcuda_until_the_fix() {
    let Some(mut job) = Job::new(CONDA_4, &format!("{ON} pml=ob1 +two-devices")) else {
        return;
    };
    let errors = |job: &Job| {
        let output = cases::attempt(job, BOUND, SENDS).expect_success();
        output.stderr.contains("cuIpcOpenMemHandle")
    };
    assert!(errors(&job));
    let verified = bound(&job, "verify --only MPI_Send");
    assert!(
        verified.status == 2 && verified.stdout.starts_with("UNKNOWN"),
        "{verified}"
    );
    let report = bound(&job, "--json").json();
    assert_eq!(report["support"], Value::Null, "{report:#}");

    apply_fix(&mut job, &finding(&report, "cuda-ipc-unavailable"));
    assert!(!errors(&job));
    assert_cured(&job);
    // The plugin cannot try CUDA IPC, and so must not advise it.
    job.set("OMPI_MCA_mpi_display_cuda_support", "1");
    let output = cases::attempt(&job, BOUND, SENDS).expect_success();
    assert!(!(output.stdout + &output.stderr).contains("use_cuda_ipc=1"));
}

#[test]
fn one_gpu_for_each_task_keeps_ucx_from_cuda_ipc_until_the_fix() {
    let Some(mut job) = Job::new(CONDA_4, &format!("{ON} +ucx +two-devices")) else {
        return;
    };
    let attempts = |job: &mut Job| {
        job.set("UCX_LOG_LEVEL", "debug");
        let output = cases::attempt(job, BOUND, "p2p/large").expect_success();
        job.unset("UCX_LOG_LEVEL");
        output.stdout.contains("failed to open ipc mem handle")
    };
    assert!(attempts(&mut job));
    let warning = finding(&bound(&job, "--json").json(), "cuda-ipc-unavailable");
    assert_eq!(warning["severity"], "warning");

    apply_fix(&mut job, &warning);
    assert!(!attempts(&mut job));
    assert_cured(&job);
}

#[test]
fn the_commands_own_job_tries_cuda_ipc_too() {
    let settings = format!("{ON} pml=ob1 +two-devices SIM_CUDA_IPC=fail");
    let Some(job) = Job::new(CONDA_4, &settings) else {
        return;
    };
    for arguments in [&["--json"][..], &["verify", "--json", "--only", "MPI_Send"]] {
        let output = job.command(arguments);
        assert_eq!(output.status, 2, "{output}");
        assert_eq!(
            finding(&output.json(), "cuda-ipc-unavailable")["severity"],
            "warning"
        );
    }
}

#[test]
fn smcuda_of_4_complains_of_pool_memory_until_the_fix() {
    let Some(mut job) = Job::new(CONDA_4, &format!("{ON} pml=ob1")) else {
        return;
    };
    let complains = |job: &Job| {
        let output = cases::pass(job, &format!("{SENDS} --memory pool"));
        output.stderr.contains("cuIpcGetMemHandle failed")
    };
    assert!(complains(&job));
    let note = finding(&job.command(&["--json"]).json(), "memory-kind-unsupported");
    apply_fix(&mut job, &note);
    assert!(!complains(&job));
}

#[test]
fn julia_is_kept_from_pools_where_a_thread_without_a_context_fails_on_them() {
    let Some(job) = Job::new(CONDA_4, &format!("{ON} pml=ob1")) else {
        return;
    };
    let without_context =
        |kind| cases::attempt(&job, "", &format!("{SENDS} --context none --memory {kind}"));
    without_context("plain").expect_success();
    assert_ne!(without_context("pool").status, 0);
    for (level, is_exported) in [("single", false), ("multiple", true)] {
        let output = job
            .command(&["env", "--thread-level", level])
            .expect_success();
        let export = "export JULIA_CUDA_MEMORY_POOL=none\n";
        assert_eq!(output.stdout.contains(export), is_exported, "{output}");
    }
}

#[test]
fn a_kind_that_the_driver_does_not_give_is_skipped() {
    let settings = format!("{ON} pml=ob1 +two-devices SIM_CUDA_FAIL=cuMemAllocAsync");
    let Some(job) = Job::new(CONDA_4, &settings) else {
        return;
    };
    let output = job.command(&["verify", "--json", "--only", "pool,vmm"]);
    assert_eq!(output.status, 2, "{output}");
    let measured = &output.json()["measured_memory"];
    assert_eq!(
        json!([measured["pool"], measured["vmm"]]),
        json!(["skipped", "works"])
    );
}

#[test]
#[ignore = "fetches another release: see docs/testing.md"]
fn further_a_build_without_support_for_pools_fails_on_them_until_the_fallback() {
    let fetch = support::root().join("tests/scripts/fetch-builds");
    std::process::Command::new(fetch)
        .arg("conda-5.0.7")
        .status()
        .unwrap();
    let mut job = Job::new("conda-5.0.7", &format!("{ON} pml=ob1")).unwrap();
    let verify = |job: &Job| job.command(&["verify", "--json", "--only", "pool,vmm"]);
    let before = verify(&job).json();
    for kind in ["pool", "vmm"] {
        assert_eq!(
            json!([before["memory"][kind], before["measured_memory"][kind]]),
            json!(["no", "fails"])
        );
    }
    assert!(
        job.command(&["env"])
            .stdout
            .contains("export JULIA_CUDA_MEMORY_POOL=none")
    );
    apply_fix(&mut job, &finding(&before, "memory-kind-unsupported"));
    verify(&job).expect_success();
}

#[test]
fn an_unknown_that_works_is_measured_to_a_yes() {
    let Some(mut job) = Job::new(CONDA_4, &format!("{ON} pml=ob1")) else {
        return;
    };
    job.set(
        "LD_PRELOAD",
        job.compile("tests/programs/future.c", &["-shared", "-fPIC"]),
    );
    job.set("LIBRARY_VERSION", "Open MPI v9.0.0");
    for launcher in ["", MPIRUN] {
        let report = job
            .shell(&format!("{launcher} ompi-cuda-info --json"))
            .expect_success()
            .json();
        assert_eq!(
            report["measured_classes"],
            json!(["p2p", "datatype", "coll", "reduce"])
        );
        assert_eq!(report["groups"][0]["support"], true);
        assert_eq!(report["operations"]["rma"], "unknown");
    }
    let text = job.command(&[]).expect_success().stdout;
    assert!(
        text.starts_with("YES") && text.contains("Measured with real transfers"),
        "{text}"
    );
    let exports = job.command(&["env"]).expect_success().stdout;
    assert!(
        exports.contains("JULIA_MPI_HAS_CUDA=true") && exports.contains("# Measured"),
        "{exports}"
    );

    // Here the ranks hand device pointers to the CPU, in a job that cannot be started again.
    job.set("OMPI_MCA_opal_cuda_support", "0");
    let output = job.shell(&format!("{MPIRUN} ompi-cuda-info"));
    assert!(
        output.status == 1 && output.stdout.starts_with("NO"),
        "{output}"
    );
}

#[test]
fn only_the_unknown_class_is_measured() {
    let Some(job) = Job::new(CONDA_5, &format!("{ON} coll_ucc_enable=1 +two-devices")) else {
        return;
    };
    assert_eq!(job.probe().variable("coll"), "unknown");
    let output = job.command(&["--json"]);
    assert_eq!(output.status, 1, "{output}");
    let report = output.json();
    assert_eq!(
        json!([report["measured_classes"], report["operations"]["coll"]]),
        json!([["coll"], "no"])
    );
}

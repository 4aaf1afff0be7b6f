//! `ompi-cuda-info verify`.

use serde_json::{Value, json};

use super::{HEALTHY, LEFTOVERS, portable, sabotaged};
use support::{CONDA_4, CONDA_5, DEBIAN, Job, Measured, Transfers};
use verdict::{Answer, Class};

fn check<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|check| check["name"] == name)
        .unwrap()
}

fn all_classes_are(report: &Value, result: &str) -> bool {
    let measured = report["measured"].as_object().unwrap();
    measured.len() == 8 && measured.values().all(|value| value == result)
}

#[test]
fn measured_stands_beside_predicted() {
    let first = regex::Regex::new(r"on rank \d+, from byte \d+").unwrap();
    for (name, settings, status) in [
        ("works", HEALTHY, 0),
        ("fails", "+no-plugin", 1),
        ("no_device", "+no-plugin +no-driver", 1),
    ] {
        let Some(job) = Job::new(CONDA_4, &format!("+two-devices {settings}")) else {
            return;
        };
        let output = job.command(&["verify"]);
        assert_eq!(
            (output.status, output.stderr.as_str()),
            (status, ""),
            "{output}"
        );
        // Which rank is heard first is chance.
        let text = first
            .replace_all(&portable(&job, &output), "on rank R, from byte B")
            .into_owned();
        insta::assert_snapshot!(name, text);
    }
}

/// Tries `functions` with `--gaps`. The checks `failing` must fail on the device alone, and nothing
/// may fail that the report has not warned of.
fn assert_gaps(build: &str, settings: &str, functions: &str, failing: &str) {
    let Some(job) = Job::new(build, settings) else {
        return;
    };
    let transfers = Transfers::run(
        &job,
        &["--gaps", "--only", functions, "--hang-after", "1"],
        false,
    );
    for check in failing.split_whitespace().map(|name| transfers.check(name)) {
        let seen = (check.class, check.control, check.result);
        assert_eq!(
            seen,
            (None, Measured::Works, Measured::Fails),
            "{check:?} on {build} {settings}"
        );
    }
    assert_eq!(
        transfers.unforeseen(),
        [""; 0],
        "{build} {settings}\n{transfers}"
    );
}

#[test]
fn reductions_and_packing_fail_under_a_yes_only_where_a_finding_says_so() {
    for build in [CONDA_4, CONDA_5] {
        assert_gaps(
            build,
            HEALTHY,
            "MPI_Reduce_scatter_block,Allreduce,Reduce_local,Pack,Unpack,Pack_external,Sendrecv,Bcast",
            "reduce_scatter_block_double_int reduce_scatter_block_resized reduce_scatter_block_in_place
             allreduce_offset pack_host_to_device unpack_device_to_host pack_external sendrecv_bottom bcast_bottom",
        );
    }
}

#[test]
fn gaps_of_one_path_are_foreseen_there() {
    let ofi = format!("{HEALTHY} pml=cm mtl=ofi mtl_ofi_provider_include=tcp;ofi_rxm");
    assert_gaps(CONDA_5, &ofi, "Mrecv,Imrecv", "mrecv imrecv");
    assert_gaps(
        CONDA_5,
        HEALTHY,
        "Isend,Alltoallv,Sendrecv_replace",
        "host_to_own_device alltoallv_host_to_device sendrecv_replace_to_self",
    );
    assert_gaps(
        CONDA_5,
        "opal_cuda_support=0 +ucx",
        "Bsend,Sendrecv_replace",
        "bsend sendrecv_replace",
    );
}

#[test]
fn windows_that_are_not_all_device_memory_fail_as_foreseen() {
    let failing = "put_mixed_windows put_empty_windows put_device_to_host win_attach";
    assert_gaps(CONDA_4, HEALTHY, "Put,Win_attach", failing);
}

#[test]
#[ignore = "long: about 2,000 checks for each setup"]
fn no_check_of_the_whole_table_fails_unforeseen() {
    for build in [CONDA_4, CONDA_5] {
        for settings in ["", "--ranks=3", "+ucx", "+ucx --ranks=3"] {
            let Some(mut job) = Job::new(build, &format!("{HEALTHY} {settings}")) else {
                return;
            };
            job.set_deadline(std::time::Duration::from_secs(900));
            let transfers = Transfers::run(&job, &["--gaps"], false);
            assert_eq!(transfers.unforeseen(), [""; 0], "{build} {settings}");
        }
    }
}

#[test]
fn only_tries_what_is_named_and_answers_for_that() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    for (list, status, tried) in [
        ("mpi_allreduce", 0, "MPI_Allreduce"),
        ("Reduce_local", 1, "MPI_Reduce_local"),
        ("MPI_Psend_init", 2, "MPI_Psend_init"),
    ] {
        let output = job.command(&["verify", "--json", "--only", list]);
        let report = output.json();
        let mut checks = report["checks"].as_array().unwrap().iter();
        assert!(checks.all(|check| check["call"] == tried), "{output}");
        assert_eq!(
            (output.status, &report["measured"]["p2p"]),
            (status, &json!("skipped")),
            "{output}"
        );
    }
    assert_eq!(job.command(&["verify", "--only", "rma, Ireduce"]).status, 1);
    super::assert_refused(
        &job.command(&["verify", "--only", "MPI_Barrier"]),
        "neither a class",
    );
}

#[test]
fn a_call_that_fails_on_host_memory_is_not_blamed_on_the_device() {
    let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} osc=sm")) else {
        return;
    };
    let output = job.command(&["verify", "--json", "--only", "rma"]);
    let report = output.json();
    let put = check(&report, "put");
    assert_eq!(
        [&put["control"], &put["result"]],
        ["fails", "skipped"],
        "{output}"
    );
    assert_eq!(
        (output.status, &report["launches"]),
        (2, &json!(2)),
        "{output}"
    );
}

#[test]
fn a_call_that_works_only_on_device_memory_is_said_to_work() {
    // Host windows go to osc/rdma, which aborts over this BTL, and device windows to osc/ucx.
    let settings = "pml=ob1 btl=self,ofi btl_ofi_mode=1 btl_ofi_provider_include=tcp";
    let Some(job) = Job::new(CONDA_5, &format!("{HEALTHY} {settings}")) else {
        return;
    };
    let transfers = Transfers::run(&job, &["--only", "MPI_Put"], false);
    let put = transfers.check("put");
    assert_eq!(
        (put.control, put.result),
        (Measured::Fails, Measured::Works),
        "{put:?}"
    );
}

#[test]
fn one_gpu_in_exclusive_process_mode_gets_the_answer_that_it_would_otherwise() {
    for build in [CONDA_4, CONDA_5] {
        let Some(job) = Job::new(
            build,
            &format!("{HEALTHY} +two-devices CUDA_VISIBLE_DEVICES=0 SIM_CUDA_EXCLUSIVE=1"),
        ) else {
            return;
        };
        let report = job.command(&["--json"]).expect_success().json();
        let mut findings = report["findings"].as_array().unwrap().iter();
        assert!(
            findings.all(|finding| finding["severity"] == "note"),
            "{report:#}"
        );
        let output = job.command(&Transfers::COMMAND).expect_success();
        let transfers = Transfers::read(&output, false);
        let measured = [Class::P2p, Class::Ireduce, Class::Rma].map(|class| transfers.of(class));
        assert_eq!(
            measured,
            [Measured::Works, Measured::Fails, Measured::Skipped],
            "{transfers}"
        );
        assert_eq!(output.json()["ranks_with_gpu"], 1);
    }
    let Some(job) = Job::new(
        CONDA_4,
        "+no-plugin +two-devices CUDA_VISIBLE_DEVICES=0 SIM_CUDA_EXCLUSIVE=1",
    ) else {
        return;
    };
    assert_eq!(job.command(&["verify", "--only", "p2p"]).status, 1);
}

#[test]
fn a_healthy_setup_takes_one_job_at_any_rank_count() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    for ranks in ["2", "3", "5"] {
        let report = job
            .command(&["verify", "--json", "--ranks", ranks])
            .expect_success()
            .json();
        assert_eq!(report["launches"], 1, "{report:#}");
        assert_eq!(report["measured"]["rma"], "works", "{report:#}");
        assert_eq!(report["measured"]["ireduce"], "fails", "{report:#}");
        assert_eq!(report["operations"]["p2p"], "yes", "{report:#}");
        assert_eq!(report["wrong_predictions"], json!([]));
        assert_eq!(check(&report, "allreduce_offset")["result"], "fails");
    }
}

#[test]
fn a_setup_in_which_everything_fails_takes_at_most_two_jobs_and_leaves_nothing() {
    for build in [CONDA_5, DEBIAN] {
        let Some(job) = Job::new(build, "+no-plugin +two-devices") else {
            return;
        };
        let output = job.shell(&format!("ompi-cuda-info verify --json; ({LEFTOVERS}) >&2"));
        let report = output.json();
        assert!(all_classes_are(&report, "fails"), "{output}");
        assert!(report["launches"].as_u64().unwrap() <= 2, "{output}");
        assert_eq!(check(&report, "isend")["detail"], "send has failed");
        assert_eq!(output.stderr, "leftovers:\n");
    }
}

#[test]
fn a_class_that_follows_a_failing_one_is_judged_on_its_own() {
    let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} +ucx UCX_TLS=sm,self,tcp")) else {
        return;
    };
    let report = job.command(&["verify", "--json"]).json();
    assert_eq!(
        [&report["measured"]["p2p"], &report["measured"]["reduce"]],
        ["fails", "works"],
        "{report:#}"
    );
}

#[test]
fn it_survives_hangs_crashes_and_exits_and_leaves_no_core_file() {
    for (how, detail) in [
        ("hang", "hung"),
        ("abort", "SIGABRT"),
        ("exit", "giving up"),
        ("kill", "signal 9"),
    ] {
        let Some(job) = sabotaged(&format!("SABOTAGE_COPY={how}")) else {
            return;
        };
        let limit = if how == "hang" { "0.4" } else { "60" };
        let output = job.shell(&format!(
            "ulimit -c hard; ompi-cuda-info verify --json --hang-after {limit}; ({LEFTOVERS}) >&2"
        ));
        let report = output.json();
        assert!(all_classes_are(&report, "fails"), "{output}");
        assert!(
            check(&report, "send")["detail"]
                .as_str()
                .unwrap()
                .contains(detail),
            "{output}"
        );
        assert_eq!(output.stderr, "leftovers:\n");
    }
}

#[test]
fn the_prediction_does_not_feed_the_measurement() {
    let Some(job) = sabotaged("SABOTAGE_COPY=abort") else {
        return;
    };
    let output = job.command(&["verify"]);
    assert_eq!(output.status, 1, "{output}");
    assert!(output.stdout.contains("prediction was wrong"), "{output}");
    let output = job.command(&["verify", "--json", "--only", "MPI_Bcast"]);
    assert_eq!(output.json()["wrong_predictions"], json!(["bcast"]));
    assert_eq!(
        Transfers::read(&output, false).check("bcast").predicted,
        Answer::Yes
    );
}

#[test]
fn with_no_device_every_class_is_skipped() {
    let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} CUDA_VISIBLE_DEVICES=")) else {
        return;
    };
    let output = job.command(&["verify", "--json", "--bandwidth"]);
    assert!(
        output.status == 1 && all_classes_are(&output.json(), "skipped"),
        "{output}"
    );
    assert_eq!(output.json()["bandwidth"], json!(null));
}

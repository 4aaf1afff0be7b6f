//! `ompi-cuda-info verify`.

use serde_json::{Value, json};

use super::{HEALTHY, LEFTOVERS, portable, sabotaged};
use support::{CONDA_4, CONDA_5, DEBIAN, Job};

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
    for (name, settings, status) in [
        ("works", HEALTHY, 0),
        ("fails", "+no-plugin", 1),
        ("no_device", "+no-plugin +no-driver", 1),
    ] {
        let Some(job) = Job::new(CONDA_4, &format!("+two-devices {settings}")) else {
            return;
        };
        let output = job.command(&["verify", "--gaps"]);
        assert_eq!(
            (output.status, output.stderr.as_str()),
            (status, ""),
            "{output}"
        );
        // Which rank is heard first is chance.
        let text = portable(&job, &output).replace("on rank 1", "on rank 0");
        insta::assert_snapshot!(name, text);
    }
}

#[test]
fn each_call_that_fails_outside_a_working_class_has_its_note() {
    for (build, settings) in [
        (CONDA_4, "opal_cuda_support=1"),
        (CONDA_5, "opal_cuda_support=1"),
        (CONDA_5, "opal_cuda_support=0 +ucx"),
    ] {
        let Some(job) = Job::new(build, settings) else {
            return;
        };
        let report = job.command(&["verify", "--json", "--gaps"]).json();
        let findings = report["findings"].as_array().unwrap();
        for (name, class, code) in [
            ("host_to_own_device", "p2p", "gap-host-to-own-device"),
            ("bsend", "p2p", "gap-bsend"),
            ("reduce_local", "reduce", "gap-reduce-local"),
            (
                "reduce_scatter_block_in_place",
                "reduce",
                "gap-reduce-scatter",
            ),
        ] {
            assert_eq!(
                report["measured"][class] == "works" && check(&report, name)["result"] == "fails",
                findings.iter().any(|finding| finding["code"] == code),
                "{name} on {build} {settings}: {report:#}"
            );
        }
    }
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
        assert!(
            report["checks"]
                .as_array()
                .unwrap()
                .iter()
                .all(|check| check["class"].is_string())
        );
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

#[test]
fn bandwidth_is_measured_straight_from_the_device_only_where_that_works() {
    for (settings, direct) in [(HEALTHY, true), ("+no-plugin", false)] {
        let Some(job) = Job::new(CONDA_4, settings) else {
            return;
        };
        let bandwidth = &job.command(&["verify", "--json", "--bandwidth"]).json()["bandwidth"];
        let is_timed = |speed: &Value| {
            ["latency_us", "megabytes_per_second"]
                .iter()
                .all(|key| speed[key].as_f64() > Some(0.0))
        };
        assert!(is_timed(&bandwidth["staged"]), "{bandwidth}");
        assert_eq!(is_timed(&bandwidth["direct"]), direct, "{bandwidth}");
    }
}

//! What a site's scripts read: `--require`, the other formats, and the state of the plugin.

use serde_json::json;

use super::HEALTHY;
use support::{CONDA_4, CONDA_5, Job};

#[test]
fn the_required_classes_decide_the_exit_status() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    for (classes, status) in [("P2P, coll", 0), ("p2p,accumulate", 1), ("io", 2)] {
        let output = job.command(&["--require", classes]);
        assert_eq!(output.status, status, "{output}");
        let explains = output.stdout.contains("[accumulate-unsupported]");
        assert_eq!(explains, status == 1, "{output}");
    }
}

#[test]
fn the_line_names_each_cause_under_its_owner() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin +zero-devices") else {
        return;
    };
    let output = job.command(&["--format", "line"]);
    assert_eq!(output.status, 1, "{output}");
    insta::assert_snapshot!("line", output.stdout);
    let failed = job.command(&["--format", "line", "--prefix", "/nonexistent"]);
    assert_eq!(
        (failed.status, failed.stdout.as_str()),
        (
            2,
            "support=unknown: no Open MPI in /nonexistent: it has no bin/mpirun\n"
        )
    );
}

#[test]
fn promtool_accepts_the_metrics_with_or_without_a_job() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    if job.shell("command -v promtool").status != 0 {
        support::skip::<()>("no promtool; Debian's prometheus package has it");
        return;
    }
    for (options, series) in [
        (
            "",
            [
                "support 1",
                "class_support{class=\"accumulate\"} 0",
                "plugin_loaded 0",
            ],
        ),
        (
            "--prefix /nonexistent",
            [
                "support 0",
                "support_unknown 1",
                "class_support{class=\"p2p\"} 0",
            ],
        ),
    ] {
        let script = format!(
            "ompi-cuda-info --format prometheus {options} >m; cat m; promtool check metrics <m"
        );
        let output = job.shell(&script).expect_success();
        for line in series {
            assert!(
                output.stdout.contains(&format!("\nompi_cuda_{line}\n")),
                "{output}"
            );
        }
    }
}

/// The `plugin` object's `loaded`, and the source of the warning if there is one.
fn plugin_state(job: &Job, script: &str) -> serde_json::Value {
    let report = job.shell(script).json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    let warning = findings.find(|finding| finding["code"] == "plugin-not-loaded");
    let source = warning.map(|warning| warning["source"].as_str().unwrap().rsplit('/').next());
    json!([report["plugin"]["loaded"], source])
}

#[test]
fn a_parameter_that_no_plugin_will_read_gets_a_warning() {
    let (on, required) = ("opal_cuda_support=1", "mpi_require_cuda_support");
    for (settings, expected) in [
        ("+no-plugin".into(), json!([null, null])),
        (format!("+no-plugin {required}=false"), json!([null, null])),
        (
            format!("+no-plugin {required}=true"),
            json!([null, "environment"]),
        ),
        (
            "+no-plugin user:mpi_cuda_fallback=stage".into(),
            json!([null, "mca-params.conf:1"]),
        ),
        (format!("{required}=true"), json!([true, null])),
        (
            format!("{required}=true user:hook=^cuda_aware"),
            json!([false, "environment"]),
        ),
        (
            "mca_base_component_path=SYSTEM_DEFAULT".into(),
            json!([false, null]),
        ),
    ] {
        let Some(job) = Job::new(CONDA_4, &format!("{on} {settings}")) else {
            return;
        };
        assert_eq!(
            plugin_state(&job, "ompi-cuda-info --json"),
            expected,
            "{settings}"
        );
    }
}

#[test]
fn the_plugin_is_described_as_the_ranks_find_it() {
    let Some(job) = Job::new(CONDA_5, "opal_cuda_support=1") else {
        return;
    };
    let path = job
        .home()
        .join(".openmpi/components/mca_hook_cuda_aware.so");
    assert_eq!(
        job.mpirun("ompi-cuda-info", &["--json"]).json()["plugin"],
        json!({ "version": env!("CARGO_PKG_VERSION"), "path": path, "loaded": true, "obstacle": null })
    );
    // As on Debian 13, where only mpirun changes the search path.
    let hidden = format!(
        "mkdir .pmix; echo mca_base_component_path='{}' >.pmix/mca-params.conf; ompi-cuda-info --json",
        job.build.component_folder().display()
    );
    assert_eq!(plugin_state(&job, &hidden), json!([false, null]));
}

#[test]
fn the_lasting_form_of_a_fix_works_without_the_export() {
    for settings in ["user:opal_cuda_support=0", "opal_cuda_support=1 +ucx"] {
        let Some(job) = Job::new(CONDA_4, &format!("+no-plugin {settings}")) else {
            return;
        };
        if settings.contains("+ucx") {
            std::fs::write(job.home().join("ucx.conf"), "UCX_TLS=sm,self,tcp\n").unwrap();
        }
        let output = job.command(&["--json"]);
        assert_eq!(output.status, 1, "{output}");
        let lasting = &output.json()["findings"][0]["fix"]["lasting"][0];
        let [file, line] = ["file", "line"].map(|key| lasting[key].as_str().unwrap());
        let file = job.home().join(file);
        assert!(file.starts_with(job.home()) && file.exists(), "{output}");
        std::fs::write(file, format!("{line}\n")).unwrap();
        job.command(&[]).expect_success();
    }
}

#[test]
fn it_needs_no_home() {
    for build in [CONDA_4, CONDA_5] {
        let Some(mut job) = Job::new(build, HEALTHY) else {
            return;
        };
        job.unset("HOME");
        job.command(&[]).expect_success();
        let prefix = job.build.prefix.to_str().unwrap();
        job.command(&["install", "--prefix", prefix, "--destdir", "staged"])
            .expect_success();
    }
}

#[test]
fn the_plugin_is_found_under_another_suffix_unless_it_is_damaged() {
    let Some(job) = Job::new(CONDA_4, "opal_cuda_support=1") else {
        return;
    };
    let moved = "cd .openmpi/components; mv mca_hook_cuda_aware.so mca_hook_cuda_aware.plugin
                 OMPI_MCA_dl_dlopen_filename_suffixes=.so,.plugin ompi-cuda-info --json";
    assert_eq!(plugin_state(&job, moved), json!([true, null]));
    let damaged = "echo text >.openmpi/components/mca_hook_cuda_aware.so; ompi-cuda-info --json";
    assert_eq!(plugin_state(&job, damaged), json!([false, null]));
}

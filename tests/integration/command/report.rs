//! `ompi-cuda-info` with no subcommand.

use serde_json::json;

use super::{HEALTHY, portable};
use support::{CONDA_4, CONDA_5, DEBIAN, Job};

fn codes(job: &Job, options: &[&str]) -> Vec<String> {
    let report = job.command(&[&["--json"], options].concat()).json();
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["code"].as_str().unwrap().into())
        .collect()
}

#[test]
fn the_report_gives_verdict_cause_and_fix_on_one_screen() {
    for (name, build, settings, status) in [
        ("healthy", CONDA_5, "opal_cuda_support=1", 0),
        ("switched_off", CONDA_4, "", 1),
        (
            "blind_ucx",
            CONDA_4,
            "opal_cuda_support=1 +ucx UCX_TLS=sm,self,tcp",
            1,
        ),
        ("no_driver", CONDA_4, "opal_cuda_support=1 +no-driver", 1),
        (
            "init_aborts",
            CONDA_4,
            "opal_cuda_support=1 pml=ucx pml_ucx_tls=none",
            1,
        ),
    ] {
        let Some(job) = Job::new(build, &format!("+no-plugin +two-devices {settings}")) else {
            return;
        };
        let output = job.command(&[]);
        assert_eq!(
            (output.status, output.stderr.as_str()),
            (status, ""),
            "{output}"
        );
        insta::assert_snapshot!(name, portable(&job, &output));
    }
}

#[test]
fn the_report_fits_80_by_24_however_much_is_wrong() {
    for (build, settings) in [
        (CONDA_5, "opal_cuda_support=1"),
        (CONDA_4, "opal_cuda_support=1 btl=self,tcp"),
        (
            CONDA_4,
            "+ucx UCX_TLS=sm,self,tcp coll=^cuda CUDA_VISIBLE_DEVICES= mpi_display_cuda_support=1",
        ),
    ] {
        let Some(job) = Job::new(build, &format!("+no-plugin NO_COLOR=1 {settings}")) else {
            return;
        };
        let line = "stty columns 80 rows 24; ompi-cuda-info";
        let output = job.run("script", &["-qec", line, "/dev/null"]);
        let rows = |line: &str| line.len().div_ceil(80).max(1);
        assert!(output.stdout.contains(" Open MPI "), "{output}");
        assert!(
            output.stdout.lines().map(rows).sum::<usize>() < 24,
            "{output}"
        );
    }
}

#[test]
fn verbose_adds_notes_losers_and_settings() {
    let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} +two-devices")) else {
        return;
    };
    insta::assert_snapshot!(
        "verbose",
        portable(&job, &job.command(&["-v"]).expect_success())
    );
}

#[test]
fn the_json_has_the_documented_keys_whether_or_not_a_job_ran() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin +two-devices") else {
        return;
    };
    let output = job.command(&["--json"]);
    insta::assert_snapshot!("json", portable(&job, &output));
    let manual = super::manual_of_the_command();
    for subcommand in [&[][..], &["verify"]] {
        let keys = |options: &[&str]| {
            let report = job.command(&[subcommand, options].concat()).json();
            report
                .as_object()
                .unwrap()
                .keys()
                .cloned()
                .collect::<Vec<_>>()
        };
        let keys_with_job = keys(&["--json"]);
        assert_eq!(keys_with_job, keys(&["--json", "--prefix", "/nonexistent"]));
        for key in keys_with_job {
            assert!(
                manual.contains(&format!("| `{key}` |")),
                "{key} is not in the manual"
            );
        }
    }
}

#[test]
fn the_printed_fix_can_be_pasted() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin +ucx UCX_TLS=sm,self,tcp") else {
        return;
    };
    job.shell(r#"eval "$(ompi-cuda-info | grep -E '^ +(export|unset) ')"; ompi-cuda-info verify"#)
        .expect_success();
}

#[test]
fn it_agrees_with_the_installed_plugin() {
    for (build, settings) in [
        (CONDA_4, "+ucx"),
        (CONDA_5, "opal_cuda_support=1"),
        (DEBIAN, ""),
    ] {
        let Some(job) = Job::new(build, settings) else {
            return;
        };
        let (report, probe) = (job.command(&["--json"]).json(), job.probe());
        for (class, answer) in report["operations"].as_object().unwrap() {
            assert_eq!(answer, probe.variable(class), "{build} {class}");
        }
        assert_eq!(
            [&report["pml"], &report["path"]],
            [probe.variable("pml"), probe.variable("path")]
        );
        assert_eq!(report["mpix_query_cuda_support"], probe.mpix());
    }
}

#[test]
fn the_plugins_parameters_neither_stop_it_nor_make_it_noisy() {
    for place in ["", "user:", "override:"] {
        let names = [
            "mpi_require_cuda_support",
            "mpi_display_cuda_support",
            "mpi_warn_on_missing_cuda",
        ];
        let settings = names.map(|name| format!("{place}{name}=true")).join(" ");
        let Some(job) = Job::new(
            CONDA_4,
            &format!("opal_cuda_support=1 opal_warn_on_missing_libcuda=1 +no-driver {settings}"),
        ) else {
            return;
        };
        let output = job.command(&["--json"]);
        assert_eq!((output.status, output.stderr.as_str()), (1, ""), "{output}");
        let output = job.mpirun("ompi-cuda-info", &["--json"]);
        assert_eq!(output.json()["findings"][0]["code"], "no-driver");
        assert!(!output.stderr.to_lowercase().contains("cuda"), "{output}");
    }
}

#[test]
fn it_catches_what_only_initialising_cuda_shows() {
    for settings in ["+cuInit-returns-803", "+zero-devices"] {
        let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} {settings}")) else {
            return;
        };
        for context in ["before", "after"] {
            let output = job.command(&["--json", "--context", context]);
            assert_eq!(
                (output.status, &output.json()["support"]),
                (1, &json!(false)),
                "{output}"
            );
        }
    }
}

#[test]
fn it_notices_a_gpu_whose_kernel_module_is_not_loaded() {
    let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} +zero-devices")) else {
        return;
    };
    // The mount exists only inside the job's sandbox.
    let output = job.shell(
        "set -e; mount -t tmpfs tmpfs /sys/bus; gpu=/sys/bus/pci/devices/0000:17:00.0; mkdir -p $gpu
         echo 0x10de >$gpu/vendor; echo 0x030200 >$gpu/class; ompi-cuda-info",
    );
    assert!(
        output.stdout.contains("[kernel-module-not-loaded]")
            && output.stdout.contains("0000:17:00.0"),
        "{output}"
    );
}

#[test]
fn the_options_mimic_the_application() {
    let Some(job) = Job::new(CONDA_5, "+no-plugin") else {
        return;
    };
    let late = codes(
        &job,
        &["--mca", "opal_cuda_support", "1", "--context", "After"],
    );
    assert_eq!(late[0], "no-context-at-init");

    let Some(job) = Job::new(DEBIAN, "+no-plugin +st-ucx +ucx") else {
        return;
    };
    let no_threads = "ucx-no-thread-multiple".to_owned();
    assert!(codes(&job, &["--thread-level", "MPI_THREAD_MULTIPLE"]).contains(&no_threads));
    assert!(!codes(&job, &["--thread-level", "serialized"]).contains(&no_threads));
}

#[test]
fn it_works_where_open_mpi_loads_no_components_from_the_user() {
    let Some(job) = Job::new(CONDA_5, "mca_base_component_disable_dlopen=1") else {
        return;
    };
    let report = job.command(&["--json"]).json();
    assert_eq!(
        [&report["pml"], &report["operations"]["p2p"]],
        ["ob1", "no"],
        "{report:#}"
    );
}

#[test]
fn colour_and_progress_appear_only_on_a_terminal() {
    let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} TERM=xterm")) else {
        return;
    };
    let on_terminal = |line: &str| {
        job.run("script", &["-qec", line, "/dev/null"])
            .expect_success()
            .stdout
    };
    let shown = on_terminal("ompi-cuda-info verify");
    assert!(
        shown.contains("\x1b[32m") && shown.contains("check 2 of"),
        "{shown}"
    );
    assert!(!on_terminal("NO_COLOR=1 ompi-cuda-info").contains('\x1b'));
    assert!(
        !job.mpirun("ompi-cuda-info", &[])
            .expect_success()
            .stdout
            .contains('\x1b')
    );
}

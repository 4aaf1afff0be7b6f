//! The warning, the requirement and the summary, on one host.

use std::fs;

use support::steps::{alone, assert_printed, messages, on_both, together};
use support::{CONDA_4, CONDA_5, DEBIAN, Job};

/// Open MPI's own defaults, in place of conda-forge's parameter file.
fn upstream(settings: &str) -> impl Iterator<Item = Job> {
    on_both(settings).map(|mut job| {
        job.put(
            job.build
                .configuration_folder()
                .join("openmpi-mca-params.conf"),
            "btl_base_warn_component_unused = 0\n",
        );
        job
    })
}

#[test]
fn a_healthy_job_and_a_cpu_node_are_silent() {
    for settings in [
        "",
        "+ucx",
        "--ctx-never",
        "+no-driver",
        "+zero-devices",
        "mpi_require_cuda_support=true",
    ] {
        for job in upstream(settings) {
            assert_eq!(
                assert_printed(together(&job, "init reduce-host finalize"), "").stderr,
                "",
                "{settings}"
            );
        }
    }
}

#[test]
fn a_missing_driver_is_mentioned_once_per_node_where_wanted() {
    for (settings, expected) in [
        ("+gpu-without-driver --ranks=3", 1),
        ("+stub-driver", 1),
        ("+gpu-without-driver mpi_warn_on_missing_cuda=' No'", 0),
        ("+gpu-without-driver opal_warn_on_missing_libcuda=0", 0),
        ("+gpu-without-driver opal_cuda_support=0", 0),
        (
            "+no-driver user:mpi_warn_on_missing_cuda=TRUE opal_warn_on_missing_libcuda=0",
            1,
        ),
        ("mpi_warn_on_missing_cuda=1", 0),
    ] {
        for job in upstream(settings) {
            let output = assert_printed(together(&job, "init finalize"), "");
            let ours = (
                messages(&output),
                output.stderr.matches("mpi_warn_on_missing_cuda").count(),
                output.stderr.lines().count(),
            );
            assert_eq!(ours, (expected, expected, 4 * expected), "{output}");
        }
    }
}

#[test]
fn one_switch_brings_open_mpis_own_noise_back() {
    for job in upstream("+no-driver hook=^cuda_aware --ranks=1") {
        let output = assert_printed(together(&job, "init finalize"), "");
        let lines = output.stderr.matches("libcuda.so.1: cannot open").count();
        // conda-forge's 4.1 may garble its help box on the way to mpirun.
        assert!(
            lines == 4 || (job.build.name == CONDA_4 && !output.stderr.is_empty()),
            "{output}"
        );
    }
}

#[test]
fn without_the_second_name_only_the_first_line_is_left() {
    for job in upstream("+no-driver +hook-only").filter(|job| job.build.name == CONDA_5) {
        let output = assert_printed(alone(&job, "init info finalize"), "info=false");
        assert!(
            output.stderr.lines().count() == 1 && output.stderr.contains("mca_accelerator_cuda"),
            "{output}"
        );
    }
}

#[test]
fn unrelated_load_errors_still_show() {
    for job in upstream("+no-driver") {
        fs::write(
            job.home().join(".openmpi/components/mca_btl_broken.so"),
            "not a library",
        )
        .unwrap();
        let output = assert_printed(alone(&job, "init finalize"), "");
        assert!(
            output.stderr.contains("mca_btl_broken") && !output.stderr.contains("libcuda"),
            "{output}"
        );
    }
}

#[test]
fn a_user_who_asks_for_open_mpis_own_complaints_gets_them() {
    for (build, setting) in [
        (CONDA_5, "mca_base_component_show_load_errors=all"),
        (CONDA_4, "opal_warn_on_missing_libcuda=1"),
    ] {
        let Some(job) = Job::new(build, &format!("+no-driver opal_cuda_support=1 {setting}"))
        else {
            continue;
        };
        let output = assert_printed(alone(&job, "init finalize"), "");
        let lines = output.stderr.matches("libcuda.so.1: cannot open").count();
        // conda-forge's 4.1 may garble its help message.
        assert!(
            lines == 4 || (build == CONDA_4 && !output.stderr.is_empty()),
            "{output}"
        );
    }
}

#[test]
fn a_comment_after_a_value_in_a_parameter_file_is_ignored() {
    for job in on_both("") {
        fs::write(
            job.home().join(".openmpi/mca-params.conf"),
            "mpi_require_cuda_support = true # GPU jobs\r\nmpi_display_cuda_support = \"on\" // for now\n",
        )
        .unwrap();
        let output = alone(&job, "init finalize");
        assert!(
            output.status != 0
                && messages(&output) == 2
                && output.stderr.contains("do device buffers work")
                && output.stderr.contains("stopping the job"),
            "{output}"
        );
    }
}

#[test]
fn the_sample_parameter_file_is_valid_and_silences_an_mpi_t_first_program() {
    let Some(mut job) = Job::new(CONDA_5, "+no-driver") else {
        return;
    };
    let sample =
        fs::read_to_string(support::root().join("config/openmpi-mca-params.conf")).unwrap();
    job.put(
        job.build
            .configuration_folder()
            .join("openmpi-mca-params.conf"),
        sample.replace("\n#m", "\nm").replace("\n#hook_", "\nhook_"),
    );
    let output = assert_printed(
        alone(&job, "t-init init read t-finalize finalize"),
        "read=0,no",
    );
    assert_eq!(output.stderr, "");
}

#[test]
fn an_unmet_requirement_stops_the_job_with_cause_source_and_fix() {
    for job in on_both("mpi_require_cuda_support=Yes --ranks=3") {
        let output = together(&job, "init info finalize");
        assert!(
            output.status != 0 && output.stdout.is_empty() && messages(&output) == 1,
            "{output}"
        );
        for part in [
            "[ompi-cuda-disabled]",
            "etc/openmpi-mca-params.conf:",
            "export OMPI_MCA_opal_cuda_support=1",
        ] {
            assert!(output.stderr.contains(part), "{output}");
        }
        let output = alone(&job, "init finalize");
        assert!(output.status != 0 && messages(&output) == 1, "{output}");
    }
}

#[test]
fn the_requirement_stops_a_session_and_a_single_odd_rank() {
    let Some(job) = Job::new(CONDA_5, "opal_cuda_support=1 mpi_require_cuda_support=true") else {
        return;
    };
    let program = job.compile("tests/programs/steps.c", &[]);
    for steps in ["session session-finalize", "init reduce-host finalize"] {
        let odd = format!(
            "[ $OMPI_COMM_WORLD_RANK = 1 ] && export CUDA_VISIBLE_DEVICES=; exec {} {steps}",
            program.display()
        );
        let output = job.mpirun("sh", &["-c", &odd]);
        assert!(
            output.status != 0 && messages(&output) == 1 && output.stderr.contains("rank 1 on"),
            "{output}"
        );
    }
}

#[test]
fn only_the_listed_classes_are_required() {
    for (classes, stops) in [("'Reduce'", false), ("'reduce, P2P'", true)] {
        for job in on_both(&format!(
            "opal_cuda_support=1 +ucx UCX_TLS=sm,self,tcp mpi_require_cuda_support={classes}"
        )) {
            let output = together(&job, "init finalize");
            assert_eq!(
                (
                    output.status != 0,
                    output.stderr.contains("[ucx-tls-excludes-cuda]")
                ),
                (stops, stops),
                "{output}"
            );
        }
    }
}

#[test]
fn an_unknown_requirement_warns_once_and_goes_on() {
    let Some(job) = Job::new(
        CONDA_5,
        "opal_cuda_support=1 pml=ob1 mpi_require_cuda_support=rma --ranks=3",
    ) else {
        return;
    };
    let output = assert_printed(together(&job, "init finalize"), "");
    assert!(
        messages(&output) == 1 && output.stderr.contains("[rma-undetermined]"),
        "{output}"
    );
}

#[test]
fn a_bad_value_lists_the_good_ones_and_the_job_goes_on() {
    let bad = "mpi_warn_on_missing_cuda=maybe mpi_require_cuda_support=p2p,sends mpi_display_cuda_support='\x1b[2J' hook_cuda_aware_verbose=loud";
    for job in on_both(bad) {
        let output = assert_printed(together(&job, "init finalize"), "");
        assert!(
            messages(&output) == 4
                && output.stderr.lines().count() == 4
                && !output.stderr.contains('\x1b'),
            "{output}"
        );
        assert!(
            output.stderr.contains("auto, true or false")
                && output.stderr.contains("p2p, datatype"),
            "{output}"
        );
    }
}

#[test]
fn the_summary_groups_ranks_even_when_the_first_lacks_the_plugin() {
    for job in on_both("opal_cuda_support=1 btl=self,tcp mpi_display_cuda_support=on --ranks=5") {
        let program = job.compile("tests/programs/steps.c", &[]);
        let odd = "case $OMPI_COMM_WORLD_RANK in 0) export OMPI_MCA_hook=^cuda_aware;; 3) export CUDA_VISIBLE_DEVICES=;; esac";
        let output = job
            .mpirun(
                "sh",
                &[
                    "-c",
                    &format!("{odd}; exec {} init finalize", program.display()),
                ],
            )
            .expect_success();
        let lines: Vec<_> = output
            .stderr
            .lines()
            .map(str::trim)
            .filter(|line| !line.starts_with("1 host: "))
            .collect();
        let expected = [
            "ompi-cuda-aware: do device buffers work in this job?",
            "yes via ob1/tcp [staged-through-host]",
            "3 ranks: 1-2,4",
            "no [no-device]",
            "1 rank: 3",
            "unknown (no word from the plugin)",
            "1 rank: 0",
        ];
        let lines: Vec<_> = lines
            .iter()
            .map(|line| line.replace("no-context-at-init, ", ""))
            .collect();
        assert_eq!(lines, expected, "{output}");
    }
}

#[test]
fn a_singleton_and_a_session_get_their_summary() {
    for (build, steps) in [
        (CONDA_4, "init finalize"),
        (CONDA_5, "init finalize"),
        (CONDA_5, "session init finalize session-finalize"),
    ] {
        let Some(job) = Job::new(build, "mpi_display_cuda_support=1") else {
            continue;
        };
        let output = assert_printed(alone(&job, steps), "");
        assert!(
            messages(&output) == 1
                && output
                    .stderr
                    .contains("no [ompi-cuda-disabled]\n    1 rank: 0"),
            "{output}"
        );
    }
}

#[test]
fn a_single_threaded_ucx_is_recorded_when_open_mpi_falls_back() {
    let Some(job) = Job::new(
        DEBIAN,
        "+st-ucx +no-driver --multiple pml=^cm pml_ucx_tls=any pml_ucx_devices=any",
    ) else {
        return;
    };
    let probe = job.probe();
    assert!(
        probe.info("pml") == "ob1" && probe.reasons().contains(&"ucx-no-thread-multiple"),
        "{}",
        probe.output
    );
    assert_eq!(messages(&probe.output), 0);
}

#[test]
fn a_selection_that_aborts_is_explained_first() {
    for (build, settings, code) in [
        (DEBIAN, "+st-ucx +ucx --multiple", "ucx-no-thread-multiple"),
        (DEBIAN, "pml=ucx", "ucx-no-listed-transport"),
        (
            CONDA_5,
            "+ucx UCX_TLS=nonesuch UCX_LOG_LEVEL=fatal",
            "ucx-init-failed",
        ),
        (CONDA_5, "pml=cm mtl=^ofi", "no-pml"),
    ] {
        let Some(job) = Job::new(build, settings) else {
            continue;
        };
        let output = job.probe().output;
        let first = output.stderr.lines().take(2).collect::<String>();
        assert!(
            output.status != 0
                && first.contains("about to abort")
                && first.contains(code)
                && messages(&output) == 1,
            "{output}"
        );
    }
}

#[test]
fn a_named_pml_that_is_not_there_is_explained() {
    for (knob, code) in [
        ("+without", "[ucx-not-built]"),
        ("+broken", "[ucx-load-failed]"),
    ] {
        let Some(job) = Job::new(CONDA_4, &format!("pml=ucx {knob}=mca_pml_ucx.so")) else {
            continue;
        };
        let output = job.probe().output;
        assert!(
            output.status != 0 && output.stderr.contains(code),
            "{output}"
        );
    }
}

#[test]
fn a_rank_without_a_gpu_stops_the_job_before_open_mpi_hangs_on_it() {
    let settings = "opal_cuda_support=1 mpi_require_cuda_support=1 mpi_display_cuda_support=1";
    let Some(job) = Job::new(CONDA_5, settings) else {
        return;
    };
    let steps = job.compile("tests/programs/steps.c", &[]);
    let script = r#"if ((OMPI_COMM_WORLD_RANK)); then CUDA_VISIBLE_DEVICES= exec "$0" init; fi
        exec "$0" context init finalize"#;
    let output = job.mpirun("bash", &["-c", script, steps.to_str().unwrap()]);
    assert!(
        output.status == 1
            && messages(&output) == 2
            && output.stderr.contains("[no-device]\n    1 rank: 1"),
        "{output}"
    );
}

#[test]
fn the_summary_comes_before_open_mpi_hangs_on_a_rank_without_a_gpu() {
    let Some(job) = Job::new(CONDA_5, "opal_cuda_support=1 mpi_display_cuda_support=1") else {
        return;
    };
    let steps = job.compile("tests/programs/steps.c", &[]);
    // Rank 0 is ended as soon as it has printed the summary, or else after 30 seconds.
    let script = r#"if ((OMPI_COMM_WORLD_RANK)); then CUDA_VISIBLE_DEVICES= exec "$0" init; fi
        exec timeout 30 "$0" context init finalize 2> >(sed -u '/ 1 rank: 1/q' >&2; kill $$)"#;
    let output = job.mpirun("bash", &["-c", script, steps.to_str().unwrap()]);
    assert!(
        output.stdout.is_empty()
            && messages(&output) == 1
            && output.stderr.contains("[no-device]\n    1 rank: 1"),
        "{output}"
    );
}

#[test]
fn an_abort_for_want_of_a_context_is_explained() {
    let Some(job) = Job::new(CONDA_5, "opal_cuda_support=1 btl=self,smcuda") else {
        return;
    };
    let output = together(&job, "init finalize");
    assert!(
        output.status != 0
            && messages(&output) == 1
            && output.stderr.contains("[no-context-at-init]"),
        "{output}"
    );
}

#[test]
fn the_users_file_is_named_although_mpirun_passes_it_on_as_environment() {
    for job in
        on_both("opal_cuda_support=1 user:btl=self,tcp user:coll=^cuda mpi_require_cuda_support=1")
    {
        let output = together(&job, "init finalize");
        assert!(
            output.stderr.contains(".openmpi/mca-params.conf:2\n"),
            "{output}"
        );
    }
}

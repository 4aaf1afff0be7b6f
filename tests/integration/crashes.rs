//! The message that explains a crash.

use support::steps::{alone, assert_printed, messages, on_both, together};
use support::{CONDA_4, DEBIAN, Job, Output};

const SEGFAULT: i32 = 128 + libc::SIGSEGV;

/// The libraries in the backtrace, in their order.
fn frames(output: &Output) -> Vec<&str> {
    let frames = output
        .stderr
        .lines()
        .filter_map(|line| line.split_once('(')?.0.rsplit_once('/'));
    frames
        .map(|(_, file)| file)
        .filter(|file| file.contains(".so"))
        .collect()
}

#[test]
fn a_device_buffer_crash_is_explained_and_otherwise_unchanged() {
    for settings in ["pml=ob1 osc=^ucx", "+ucx"] {
        let silent = format!("{settings} mpi_explain_cuda_crash=off");
        for (job, silent) in on_both(settings).zip(on_both(&silent)) {
            let (output, plain) = (
                alone(&job, "init reduce-device"),
                alone(&silent, "init reduce-device"),
            );
            assert!(
                output.stderr.starts_with("ompi-cuda-aware: if this crash")
                    && messages(&plain) == 0,
                "{output}"
            );
            assert!(
                output.stderr.contains("[ompi-cuda-disabled]")
                    && output.stderr.contains("opal_cuda_support=1"),
                "{output}"
            );
            assert_eq!((output.status, plain.status), (SEGFAULT, SEGFAULT));
            assert!(
                frames(&output) == frames(&plain) && !frames(&plain).is_empty(),
                "{output}{plain}"
            );
        }
    }
}

#[test]
fn the_message_gets_out_under_mpirun() {
    let Some(job) = Job::new(DEBIAN, "") else {
        return;
    };
    let output = together(&job, "init reduce-device");
    assert!(
        output.status == SEGFAULT && output.stderr.contains("[ompi-built-without-cuda]"),
        "{output}"
    );
}

#[test]
fn a_crash_under_a_yes_names_the_classes_and_calls_that_fail() {
    let Some(job) = Job::new(CONDA_4, "opal_cuda_support=1 pml=ob1 osc=pt2pt") else {
        return;
    };
    for (step, class) in [
        ("ireduce-device", "ireduce ("),
        ("accumulate-device", "accumulate ("),
    ] {
        let output = together(&job, &format!("init info {step} finalize"));
        let failing = output
            .stderr
            .lines()
            .find(|line| line.contains("do not work here in"));
        assert!(
            output.status == SEGFAULT
                && output.stdout == "info=true\n"
                && failing.is_some_and(|line| line.contains(class) && !line.contains("p2p"))
                && output.stderr.contains("[gap-pack] MPI_Pack"),
            "{output}"
        );
    }
}

#[test]
fn a_later_handler_that_calls_ours_still_gets_the_backtrace() {
    for job in on_both("pml=ob1 osc=^ucx") {
        for handler in ["chaining-handler", "one-shot-chaining-handler"] {
            let output = alone(&job, &format!("init {handler} reduce-device"));
            assert!(
                (output.status, messages(&output)) == (SEGFAULT, 1)
                    && output.stderr.contains("*** End of error message ***"),
                "{output}"
            );
        }
    }
}

#[test]
fn other_crashes_get_no_message() {
    for (settings, steps) in [
        ("", "init touch-unmapped"),
        ("", "init raise"),
        ("", "init finalize touch-guard-page"),
        ("opal_cuda_support=1", "init touch-unmapped"),
        ("+zero-devices", "init touch-guard-page"),
        (
            "opal_signal= UCX_HANDLE_ERRORS=none",
            "init touch-guard-page",
        ),
    ] {
        for job in on_both(settings) {
            let output = alone(&job, steps);
            assert_eq!(
                (output.status, messages(&output)),
                (SEGFAULT, 0),
                "{output}"
            );
        }
    }
}

#[test]
fn the_applications_own_handler_is_left_alone() {
    for job in on_both("UCX_ERROR_SIGNALS=") {
        for steps in [
            "own-handler init touch-guard-page finalize touch-guard-page",
            "init own-handler touch-guard-page finalize touch-guard-page",
        ] {
            assert_eq!(assert_printed(alone(&job, steps), "").stderr, "");
        }
    }
}

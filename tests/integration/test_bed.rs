//! The test bed itself: were it not what it claims, other tests would pass for the wrong reason.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use support::{CONDA_4, CONDA_5, DEBIAN, Job, has_gpu_node, has_real_gpu};

fn ucx_finds_cuda(build: &str, settings: &str) -> Option<bool> {
    let devices = Job::new(build, settings)?
        .run("ucx_info", &["-d"])
        .expect_success();
    Some(devices.stdout.contains("Transport: cuda_copy"))
}

#[test]
fn ucx_finds_cuda_only_with_a_whole_driver_and_a_visible_device() {
    for (settings, expected) in [
        ("", true),
        ("+two-devices CUDA_VISIBLE_DEVICES=1,7", true),
        ("+two-devices CUDA_VISIBLE_DEVICES=GPU-a1", true),
        ("+two-devices CUDA_VISIBLE_DEVICES=7,1", false),
        ("CUDA_VISIBLE_DEVICES=", false),
        ("+zero-devices", false),
        ("+no-driver", false),
        ("+stub-driver", false),
        ("+no-nvml", false),
        ("+no-cuCtxGetId", false),
        ("+cuInit-returns-803", false),
        ("+without=libuct_cuda.so.0 +without=libcudart.so.12", false),
        ("+broken=libuct_cuda.so.0", false),
    ] {
        let Some(found) = ucx_finds_cuda(CONDA_4, settings) else {
            continue;
        };
        assert_eq!(found, expected, "{settings}");
    }
}

#[test]
fn ucx_intercepts_device_allocations() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin +ucx UCX_MEM_LOG_LEVEL=info") else {
        return;
    };
    let output = job.probe().output.expect_success();
    assert!(output.stdout.contains("bistro: installed"), "{output}");
}

#[test]
fn open_mpi_selects_its_cuda_accelerator_where_there_is_a_driver() {
    for (settings, expected) in [
        ("", true),
        ("+no-driver", false),
        ("override:accelerator=null", false),
    ] {
        let settings = format!("+no-plugin opal_cuda_support=1 {settings}");
        let Some(job) = Job::new(CONDA_5, &settings) else {
            continue;
        };
        assert_eq!(job.probe().mpix(), expected, "{settings}");
    }
}

#[test]
fn the_single_threaded_ucx_cannot_serve_thread_multiple() {
    for (level, starts) in [("", true), ("--multiple", false)] {
        let Some(job) = Job::new(DEBIAN, &format!("+no-plugin +st-ucx +ucx {level}")) else {
            return;
        };
        let output = job.probe().output;
        assert_eq!(output.status == 0, starts, "{output}");
    }
}

#[test]
fn the_driver_logs_who_initialised_it() {
    let Some(job) = Job::new(DEBIAN, "+no-plugin +two-devices +cuda-ucx +ucx --ranks=1") else {
        return;
    };
    job.probe().output.expect_success();
    let calls = job.driver_calls();
    let initialised_by = |caller| {
        calls
            .iter()
            .any(|call| call.function == "cuInit" && call.caller == caller)
    };
    assert!(
        initialised_by("probe") && initialised_by("libuct_cuda.so.0"),
        "{calls:?}"
    );
}

#[test]
fn device_nodes_exist_only_inside_the_job() {
    let Some(job) = Job::new(DEBIAN, "+two-devices") else {
        return;
    };
    job.shell("test -c /dev/nvidia1 && test ! -e /dev/nvidia2")
        .expect_success();
    assert!(!has_real_gpu() && !Path::new("/dev/nvidia1").exists());
}

#[test]
fn the_control_node_alone_is_not_taken_for_a_gpu() {
    let devices = tempfile::tempdir().unwrap();
    for (node, expected) in [
        ("nvidiactl", false),
        ("nvidia-uvm", false),
        ("nvidia3", true),
    ] {
        std::fs::write(devices.path().join(node), "").unwrap();
        assert_eq!(has_gpu_node(devices.path()), expected, "{node}");
    }
}

#[test]
fn a_job_without_a_gpu_still_has_its_own_dev() {
    let Some(job) = Job::new(DEBIAN, "+no-driver") else {
        return;
    };
    job.shell("test -d /dev/.real && test ! -e /dev/nvidiactl && test ! -e /dev/char")
        .expect_success();
}

#[test]
fn a_job_past_its_deadline_is_killed_with_its_daemons() {
    let Some(mut job) = Job::new(DEBIAN, "+no-driver") else {
        return;
    };
    job.set_deadline(Duration::from_millis(500));
    // The daemon holds the output pipe, so this would never return if it survived.
    let hung = catch_unwind(AssertUnwindSafe(|| {
        job.shell("setsid sleep infinity & sleep infinity")
    }));
    assert!(hung.is_err());
}

#[test]
fn the_probe_reads_nothing_without_the_plugin() {
    for (build, mpix) in [(CONDA_5, 0), (CONDA_4, 1)] {
        let Some(job) = Job::new(build, "+no-plugin") else {
            continue;
        };
        assert_eq!(
            job.probe().output.expect_success().stdout,
            format!("mpix={mpix}\n")
        );
    }
}

//! What `verify --bandwidth` compares. The simulated driver's times mean nothing, so none is judged.

use serde_json::{Value, json};
use support::cases::{OB1, STAGE};
use support::{CONDA_4, Job};

const TIME: [&str; 4] = ["verify", "--only", "MPI_Send", "--bandwidth"];
const AS_JSON: [&str; 5] = ["verify", "--only", "MPI_Send", "--bandwidth", "--json"];

fn job(settings: &str) -> Option<Job> {
    Job::new(CONDA_4, &format!("{OB1} +no-plugin {settings}"))
}

fn is_timed(object: &Value, keys: &[&str]) -> bool {
    keys.iter().all(|key| object[key].as_f64() > Some(0.0))
}

#[track_caller]
fn assert_compared(row: &Value, [bytes, blocks]: [u32; 2], has_other: bool) {
    assert_eq!([&row["bytes"], &row["blocks"]], [bytes, blocks], "{row}");
    assert!(is_timed(row, &["fallback_us"]), "{row}");
    let [ours, other, speedup] =
        ["fallback_us", "other_us", "speedup"].map(|key| row[key].as_f64());
    assert_eq!(
        [other.is_some(), speedup.is_some()],
        [has_other; 2],
        "{row}"
    );
    if let (Some(ours), Some(other), Some(speedup)) = (ours, other, speedup) {
        assert!((speedup * ours / other - 1.0).abs() < 1e-9, "{row}");
    }
}

#[test]
fn open_mpi_is_timed_on_device_memory_only_where_that_works_and_the_fallback_always() {
    for is_native in [true, false] {
        let Some(job) = job(&format!("opal_cuda_support={is_native}")) else {
            return;
        };
        let bandwidth = &job.command(&AS_JSON).json()["bandwidth"];
        let speeds = ["staged", "direct"]
            .map(|way| is_timed(&bandwidth[way], &["latency_us", "megabytes_per_second"]));
        assert_eq!(speeds, [true, is_native], "{bandwidth}");
        assert_eq!(bandwidth["fallback_skipped"], json!(null), "{bandwidth}");
        let fallback = &bandwidth["fallback"];
        assert_compared(&fallback["contiguous"][0], [4 << 20, 1], true);
        assert_compared(&fallback["contiguous"][1], [32 << 20, 1], true);
        assert_compared(&fallback["halo_face"], [128 << 10, 16_384], is_native);
    }
}

/// Only the fallback makes 2D copies.
#[test]
fn beside_a_native_path_it_is_really_the_fallback_that_is_timed() {
    let Some(job) = job("opal_cuda_support=1 SIM_CUDA_FAIL=cuMemcpy2DAsync_v2") else {
        return;
    };
    let output = job.command(&TIME).expect_success();
    for words in ["device pointers", "The fallback was not timed: "] {
        assert!(output.stdout.contains(words), "{words}\n{output}");
    }
}

#[test]
fn in_a_job_of_the_user_the_fallback_is_timed_if_it_is_on() {
    for (settings, words) in [
        (STAGE, "times as fast as staging by hand"),
        ("", "not every rank has it on (mpi_cuda_fallback=stage)"),
    ] {
        if let Some(job) = job(&format!("{settings} opal_cuda_support=1 --ranks=3")) {
            let output = job.mpirun("ompi-cuda-info", &TIME).expect_success();
            assert!(output.stdout.contains(words), "{output}");
        }
    }
}

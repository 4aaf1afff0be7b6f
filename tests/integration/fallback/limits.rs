//! Failures, the cap on pinned memory, and what staging may cost in driver calls and memory.

use support::cases::{OB1, STAGE, assert_memory_does_not_grow, attempt, figure, pass};
use support::{CONDA_5, DEBIAN, Job};

/// Every call is staged, and on the simulated driver.
fn job(build: &str, settings: &str) -> Option<Job> {
    Job::new(build, &format!("{STAGE} {OB1} +two-devices {settings}"))
}

#[test]
fn a_failed_copy_or_allocation_is_an_mpi_error_and_never_wrong_data() {
    if let Some(job) = job(DEBIAN, "--ranks=1") {
        pass(&job, "failure");
    }
}

/// There `MPI_Unpack` drops the error of its copy (5.0.10 `unpack.c`).
#[test]
fn on_5_0_a_failed_unpack_stops_the_job_instead() {
    let Some(job) = job(CONDA_5, "--ranks=1") else {
        return;
    };
    pass(&job, "failure ^failure/pack");
    let output = attempt(&job, "", "failure/pack");
    let stopped = output.status != 0 && output.stderr.contains("MPI_Unpack has failed");
    assert!(stopped && !output.stderr.contains("wrong data"), "{output}");
}

#[test]
fn a_long_truncated_receive_stays_within_its_buffer() {
    if let Some(job) = job(DEBIAN, "") {
        pass(&job, "staged/long_truncation p2p/sendrecv");
    }
}

#[test]
fn pageable_memory_serves_where_nothing_can_be_pinned() {
    if let Some(job) = job(DEBIAN, "SIM_CUDA_FAIL=pin") {
        pass(&job, "--sample 20");
    }
}

#[test]
fn pinned_memory_stays_under_its_cap() {
    const CAP: u32 = 2 << 20;
    let peaks = [String::new(), format!("mpi_cuda_fallback_max_pinned={CAP}")].map(|cap| {
        let output = pass(&job(DEBIAN, &cap)?, "measure/pinned");
        Some(figure(&output, "pinned.peak_bytes"))
    });
    if let [Some(free), Some(capped)] = peaks {
        assert!(
            0.0 < capped && capped <= CAP.into() && free > CAP.into(),
            "{peaks:?}"
        );
    }
}

/// Each figure is for one send and one receive.
#[test]
fn messages_take_few_driver_calls() {
    for build in [DEBIAN, CONDA_5] {
        let Some(job) = job(build, "") else {
            continue;
        };
        let cases = "measure/host_message measure/contiguous measure/vector measure/halo_face";
        let output = pass(&job, &format!("--repeats 4 {cases}"));
        for (name, allowed) in [
            ("host_message.all", 0.0..=2.0),
            ("contiguous.copy", 2.0..=2.0),
            ("contiguous.pin", 0.0..=0.0),
            ("vector.copy", 2.0..=8.0),
            ("halo_face.copy", 2.0..=8.0),
        ] {
            assert!(allowed.contains(&figure(&output, name)), "{name}\n{output}");
        }
    }
}

#[test]
fn staged_calls_do_not_grow_memory() {
    if let Some(job) = job(DEBIAN, "--ranks=1") {
        assert_memory_does_not_grow(&job, 4000);
    }
}

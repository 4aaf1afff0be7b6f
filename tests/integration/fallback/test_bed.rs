//! The other tests here would pass for the wrong reason if these failed.

use support::cases::{OB1, attempt};
use support::{DEBIAN, Job};

#[test]
fn the_simulated_driver_behaves_as_documented() {
    let Some(job) = Job::new(DEBIAN, "+two-devices") else {
        return;
    };
    job.run(job.compile("tests/sim-driver/self-test.c", &[]), &[])
        .expect_success();
}

#[test]
fn without_the_fallback_the_cases_crash_on_device_memory() {
    let Some(job) = Job::new(DEBIAN, &format!("{OB1} +no-plugin --ranks=1")) else {
        return;
    };
    let output = attempt(&job, "", "p2p/sendrecv");
    let crash =
        "signal 11 in p2p/sendrecv [dense count=1500 blocking intra seed=0] with all on the device";
    assert!(
        output.status != 0 && output.stderr.contains(crash),
        "{output}"
    );
}

/// coll/cuda takes a buffer's span from offset 0, whatever its type's lower bound.
#[test]
fn the_cases_notice_wrong_data() {
    let settings = format!("{OB1} +no-plugin opal_cuda_support=1");
    let Some(job) = Job::new(support::CONDA_4, &settings) else {
        return;
    };
    let output = attempt(
        &job,
        "",
        "reduce/allreduce --variant 'offset count=3 blocking intra'",
    );
    assert!(
        output.status != 0 && output.stderr.contains("where the host run has"),
        "{output}"
    );
}

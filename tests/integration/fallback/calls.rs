//! Every call, on each kind of build and transport. One build runs all variants, and the rest a sample.

use support::cases::{
    BLIND_UCX, CONTIGUOUS_UNDER_OFI, OB1, OFI, ON_A_NATIVE_PATH, STAGE, THE_REST_UNDER_OFI,
    UNRESTARTED_UNDER_OFI, pass, pass_across_hosts, text,
};
use support::{CONDA_4, CONDA_5, DEBIAN, Job};

fn check(build: &str, settings: &str, arguments: &str) {
    if let Some(job) = Job::new(build, &format!("{STAGE} {settings}")) {
        pass(&job, arguments);
    }
}

#[test]
fn on_a_build_without_cuda() {
    check(DEBIAN, &format!("{OB1} --ranks=3"), "");
}

#[test]
fn on_a_single_rank() {
    check(DEBIAN, &format!("{OB1} --ranks=1"), "--sample 4");
}

#[test]
fn with_cuda_support_off() {
    for build in [CONDA_4, CONDA_5] {
        check(build, &format!("{OB1} opal_cuda_support=0"), "--sample 6");
    }
}

#[test]
fn with_cuda_support_on() {
    for build in [CONDA_4, CONDA_5] {
        check(
            build,
            &format!("{OB1} opal_cuda_support=1"),
            &format!("--sample 6 {ON_A_NATIVE_PATH}"),
        );
    }
}

#[test]
fn over_a_ucx_that_is_blind_to_device_memory() {
    check(
        CONDA_5,
        &format!("{BLIND_UCX} opal_cuda_support=1"),
        "--sample 8",
    );
}

#[test]
fn over_a_ucx_with_cuda() {
    check(
        CONDA_4,
        "+ucx opal_cuda_support=1",
        &format!("--sample 8 {ON_A_NATIVE_PATH}"),
    );
}

#[test]
fn over_libfabric() {
    let settings = format!("{OFI} opal_cuda_support=1");
    for arguments in [CONTIGUOUS_UNDER_OFI, UNRESTARTED_UNDER_OFI] {
        check(CONDA_5, &settings, arguments);
    }
    check(
        CONDA_5,
        &settings,
        &format!("--sample 8 {THE_REST_UNDER_OFI}"),
    );
}

#[test]
fn across_two_hosts() {
    let settings = format!("{STAGE} {OB1}");
    pass_across_hosts(CONDA_4, &settings, ["", "--ranks=1"], "--sample 20");
}

#[test]
fn on_pool_vmm_and_managed_memory() {
    for memory in ["pool", "vmm", "managed"] {
        check(DEBIAN, OB1, &format!("--memory {memory} --sample 12"));
    }
}

/// The other tests compare with host runs that have the fallback on too.
#[test]
fn host_buffers_get_what_they_get_without_the_plugin() {
    let digests = [STAGE, "+no-plugin"].map(|plugin| {
        let job = Job::new(DEBIAN, &format!("{OB1} {plugin}"))?;
        let output = pass(&job, "--memory host --sample 8");
        Some(text(&output, "host_digest").to_owned())
    });
    assert_eq!(digests[0], digests[1]);
}

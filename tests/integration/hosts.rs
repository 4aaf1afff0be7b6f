//! Jobs that span hosts, and jobs that spawn more ranks.

use support::hosts::*;
use support::{CONDA_4, CONDA_5, Cluster, Job};

#[test]
fn one_summary_names_the_hosts_that_lack_a_gpu_or_the_plugin() {
    for build in [CONDA_4, CONDA_5] {
        assert_one_summary_names_the_odd_hosts(build, "");
    }
}

#[test]
fn the_summary_is_whole_when_start_up_collects_nothing() {
    for build in [CONDA_4, CONDA_5] {
        let settings = "pmix_base_async_modex=1 pmix_base_collect_data=0";
        assert_one_summary_names_the_odd_hosts(build, settings);
    }
}

#[test]
fn a_job_of_unlike_hosts_is_silent_by_default() {
    for cluster in clusters("", &["", "+no-driver", "+no-plugin"]) {
        let output = cluster.mpirun(WORLD).expect_success();
        assert_eq!(roll_call(&output).len(), 3, "{output}");
        assert!(!output.stderr.contains("cuda-aware"), "{output}");
    }
}

#[test]
fn a_host_without_a_gpu_stops_the_job_after_the_summary() {
    let settings = "mpi_display_cuda_support=1 mpi_require_cuda_support=1";
    let hosts = ["+no-plugin", "", "+no-driver --ranks=2", ""];
    for cluster in clusters(settings, &hosts) {
        let output = cluster.mpirun(WORLD);
        assert!(output.status != 0 && output.stdout.is_empty(), "{output}");
        assert_said_once(&output, &[SUMMARY, "2 ranks: 2-3\n    1 host: node3\n"]);
        let stop = output
            .stderr
            .split_once("stopping the job")
            .map(|(_, rest)| rest);
        let cause = "(rank 2 on node3).\n  [no-driver]";
        assert!(stop.is_some_and(|stop| stop.contains(cause)), "{output}");
    }
}

#[test]
fn hosts_without_the_plugin_do_not_fail_the_requirement_or_repeat_its_warning() {
    let hosts = ["+no-plugin", "", "+no-plugin", ""];
    // Open MPI 5 chooses for each window, so the answer for rma is unknown.
    let settings = format!("{COMMON} mpi_require_cuda_support=rma");
    if let Some(cluster) = Cluster::new(CONDA_5, &settings, &hosts) {
        let output = cluster.mpirun(WORLD).expect_success();
        assert_said_once(
            &output,
            &["ompi-cuda-aware: ", "(rank 1 on node2); going on"],
        );
    }
}

#[test]
fn spawned_ranks_get_an_answer_and_a_summary_of_their_own() {
    for build in [CONDA_4, CONDA_5] {
        let settings = format!("{COMMON} mpi_display_cuda_support=1 mpi_require_cuda_support=1");
        let Some(job) = Job::new(build, &settings) else {
            continue;
        };
        let output = job
            .mpirun(job.compile(WORLD, &[]), &["spawn"])
            .expect_success();
        let lines = roll_call(&output);
        assert!(
            lines.len() == 3 && lines.iter().all(|line| line.ends_with(": true")),
            "{output}"
        );
        assert_said_once(&output, &["1 rank: 0\n", "2 ranks: 0-1\n"]);
    }
}

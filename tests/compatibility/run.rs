//! `ompi-cuda-info run` on Debian 13 as shipped, under Slurm, and across hosts.

use crate::{fetch, job};
use support::{Build, CONDA_4, CONDA_5, Cluster, DEBIAN, Output, root};

const APPLICATION: &str = "tests/programs/application.c";
const STAGED: &str = "staged      MPI_Iallreduce on plain memory";

#[track_caller]
fn assert_only_the_report_was_added(output: &Output, row: &str) {
    assert_eq!((output.status, &*output.stdout), (0, "after\n"), "{output}");
    let report = output
        .stderr
        .strip_prefix("\nompi-cuda-info: report on this job\nYES ");
    assert!(
        report.is_some_and(|report| report.contains(row)),
        "{output}"
    );
}

#[test]
fn debian_13_hides_no_component_from_it() {
    let job = job("debian-13", "+no-plugin");
    // That system has no compiler, and its library takes Debian 12's programs.
    let application = Build::find(DEBIAN).unwrap().compile(APPLICATION, &[]);
    let line = "run --stage mpirun.openmpi --allow-run-as-root --oversubscribe -n 2";
    let mut words: Vec<_> = line.split(' ').collect();
    words.extend([application.to_str().unwrap(), "iallreduce", "after"]);
    assert_only_the_report_was_added(&job.command(&words), STAGED);
}

#[test]
fn it_reports_on_a_step_of_slurm() {
    for build in [CONDA_4, CONDA_5] {
        let job = job(build, "+no-plugin opal_cuda_support=1 pml=ob1");
        let (slurm, application) = (fetch("slurm"), job.compile(APPLICATION, &[]));
        let mut words = vec![slurm.to_str().unwrap()];
        words.extend("ompi-cuda-info run --stage srun --mpi=pmix --ntasks=4".split(' '));
        words.extend([application.to_str().unwrap(), "iallreduce", "after"]);
        let output = job.run(root().join("tests/compatibility/with-slurm"), &words);
        assert_only_the_report_was_added(&output, STAGED);
        assert!(output.stderr.contains("ranks       4 on node1"), "{output}");
    }
}

/// Each host of the test bed has a `/dev/shm` of its own, so there not even the daemons see the cache.
#[test]
fn other_hosts_are_reached_or_else_left_undisturbed() {
    for build in [CONDA_4, CONDA_5] {
        fetch(build);
        let settings = "+no-plugin opal_cuda_support=1 pml=ob1 btl=self,tcp --ranks=1";
        let cluster = Cluster::new(build, settings, &["", ""]).unwrap();
        let application = cluster.head().compile(APPLICATION, &[]);
        for (cache, expected) in [
            ("$HOME/.cache", "ranks       2 on 2 hosts: yes"),
            ("/dev/shm", "Each rank must see /dev/shm/ompi-cuda-info"),
        ] {
            let run = format!("XDG_CACHE_HOME={cache} ompi-cuda-info run");
            let output = cluster.launch_under(&run, &application, "send after");
            assert_eq!((output.status, &*output.stdout), (0, "after\n"), "{output}");
            let is_first = output.stderr.trim_start().starts_with("ompi-cuda-info: ");
            assert!(is_first && output.stderr.contains(expected), "{output}");
        }
    }
}

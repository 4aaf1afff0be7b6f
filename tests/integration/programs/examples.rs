//! The programs of `docs/examples`.

use super::{BLIND_UCX, WORKING, example, needs};
use support::{CONDA_4, CONDA_5, Job, Output, root};

/// A wrong "direct" would crash, since the simulated device memory faults on host access.
fn check_example(build: &str, launch: impl Fn(&Job) -> Output) {
    for (settings, choice) in [
        (WORKING, "direct"),
        (BLIND_UCX, "staged"),
        ("opal_cuda_support=1 +no-plugin", "staged"),
    ] {
        let Some(job) = Job::new(build, settings) else {
            return;
        };
        let output = launch(&job).expect_success();
        let mut lines: Vec<_> = output.stdout.lines().collect();
        lines.sort();
        assert_eq!(
            lines,
            [0, 1].map(|rank| format!("rank {rank}: {choice}, got 42")),
            "{output}"
        );
    }
}

/// Builds an example inside the job, where the driver is on `LD_LIBRARY_PATH`, and runs it.
fn compiled_example(job: &Job, wrapper: &str, file: &str) -> Output {
    let source = example(file);
    job.command(&["unpack", "."]).expect_success();
    let script = format!(
        "LIBRARY_PATH=$LD_LIBRARY_PATH OMPI_CC=cc OMPI_FC=gfortran {wrapper} -Wall -Wextra -Werror -Iinclude {source} -l:libcuda.so.1"
    );
    job.shell(&script).expect_success();
    job.mpirun("./a.out", &[])
}

#[test]
fn the_header_example_stages_unless_device_buffers_work() {
    check_example(CONDA_5, |job| compiled_example(job, "mpicc", "header.c"));
}

#[test]
fn the_mpi_t_example_stages_unless_device_buffers_work() {
    for build in [CONDA_5, CONDA_4] {
        check_example(build, |job| compiled_example(job, "mpicc", "mpi_t.c"));
    }
}

#[test]
fn the_fortran_example_stages_unless_device_buffers_work() {
    if needs("gfortran").is_none() {
        return;
    }
    check_example(CONDA_4, |job| compiled_example(job, "mpifort", "info.f90"));
}

#[test]
fn the_python_example_stages_unless_device_buffers_work() {
    let script = root().join("docs/examples/info.py");
    check_example(CONDA_5, |job| {
        job.mpirun("python", &[script.to_str().unwrap()])
    });
}

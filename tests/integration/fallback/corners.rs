//! Errors that Open MPI would drop, and buffers whose address says little of their data.

use support::cases::{OB1, STAGE, figure};
use support::{CONDA_4, CONDA_5, DEBIAN, Job, Output};

fn run(build: &str, settings: &str, name: &str) -> Option<Output> {
    let job = Job::new(build, &format!("{OB1} +two-devices --ranks=1 {settings}"))?;
    Some(job.mpirun(job.compile("tests/programs/corners.c", &[]), &[name]))
}

#[track_caller]
fn result(build: &str, settings: &str, name: &str) -> Option<f64> {
    Some(figure(&run(build, settings, name)?.expect_success(), name))
}

#[test]
fn every_wait_and_test_returns_a_failed_copy() {
    for build in [DEBIAN, CONDA_5] {
        let settings = format!("{STAGE} opal_cuda_support=0");
        if let Some(hidden) = result(build, &settings, "hidden_errors") {
            assert_eq!(hidden, 0.0, "{build}");
        }
    }
}

#[test]
fn a_failed_copy_that_no_call_can_return_stops_the_job() {
    for (build, name, what) in [
        (DEBIAN, "freed_early", "a freed request"),
        (DEBIAN, "freed_late", "a freed request"),
        (CONDA_5, "partitioned", "a partitioned transfer"),
        (CONDA_5, "isendrecv", "MPI_Isendrecv"),
    ] {
        if let Some(output) = run(build, &format!("{STAGE} opal_cuda_support=0"), name) {
            let message = format!("stopping the job: {what} has failed");
            assert!(
                output.status != 0 && output.stderr.contains(&message),
                "{output}"
            );
        }
    }
}

#[test]
fn a_type_that_begins_on_the_host_is_staged_beside_a_native_path() {
    let settings = format!("{STAGE} opal_cuda_support=1");
    if let Some(sum) = result(CONDA_4, &settings, "from_the_host_piece") {
        assert_eq!(sum, 142.0);
    }
}

#[test]
fn blocks_at_absolute_displacements_arrive_and_do_not_stop_the_job() {
    let native = "mpi_cuda_fallback=abort opal_cuda_support=1";
    for (build, settings) in [(CONDA_4, native), (DEBIAN, STAGE)] {
        if let Some(sum) = result(build, settings, "absolute_displacements") {
            assert_eq!(sum, 3.0);
        }
    }
}

#[test]
fn a_face_of_a_large_host_array_takes_few_driver_queries() {
    if let Some(queries) = result(DEBIAN, STAGE, "host_face") {
        assert!(queries <= 4.0, "{queries}");
    }
}

//! `ompi-cuda-info env`.

use super::{HEALTHY, assert_refused};
use support::{CONDA_4, Job};

const SHOW: &str = r#"eval "$(ompi-cuda-info env)" && env | grep -E '^(JULIA|MPI4JAX|TPETRA|PETSC|GMX)' | LC_ALL=C sort"#;

#[test]
fn a_shell_gets_the_answer_for_each_library_and_keeps_its_petsc_options() {
    for (name, settings) in [("yes", HEALTHY), ("no", "+no-plugin")] {
        let Some(mut job) = Job::new(CONDA_4, settings) else {
            return;
        };
        job.set("PETSC_OPTIONS", "-log_view ':my $log.txt'");
        insta::assert_snapshot!(name, job.shell(SHOW).expect_success().stdout);
    }
}

#[test]
fn a_contrary_setting_is_kept_with_a_warning() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin JULIA_MPI_HAS_CUDA=true") else {
        return;
    };
    let output = job.shell(SHOW).expect_success();
    assert!(
        output.stdout.contains("JULIA_MPI_HAS_CUDA=true"),
        "{output}"
    );
    assert!(
        output
            .stderr
            .contains("keeping your JULIA_MPI_HAS_CUDA=true"),
        "{output}"
    );
}

#[test]
fn a_second_eval_after_a_fix_replaces_our_values_and_keeps_the_users() {
    let Some(job) = Job::new(
        CONDA_4,
        "+no-plugin PETSC_OPTIONS=-log_view MPI4JAX_USE_CUDA_MPI=0",
    ) else {
        return;
    };
    let fixed = format!("export OMPI_MCA_opal_cuda_support=1; {SHOW}");
    let again = job
        .shell(&format!("eval \"$(ompi-cuda-info env)\"; {fixed}"))
        .expect_success();
    assert_eq!(again.stdout, job.shell(&fixed).stdout);
    for line in ["JULIA_MPI_HAS_CUDA=true", "MPI4JAX_USE_CUDA_MPI=0"] {
        assert!(again.stdout.contains(line), "{again}");
    }
    assert_eq!(again.stderr.matches("keeping your").count(), 1, "{again}");
}

#[test]
fn on_an_amd_node_it_exports_nothing() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin +amd") else {
        return;
    };
    let output = job.command(&["env"]);
    assert_refused(&output, "judges CUDA only");
    assert_eq!(output.stdout, "");
}

#[test]
fn on_unknown_it_exports_nothing() {
    let Some(job) = Job::new(
        CONDA_4,
        &format!("{HEALTHY} btl=self,tcp btl_tcp_progress_thread=1"),
    ) else {
        return;
    };
    let output = job.command(&["env"]);
    assert_refused(&output, "nothing is exported");
    assert_eq!(output.stdout, "");
    assert_eq!(job.command(&[]).status, 2);
}

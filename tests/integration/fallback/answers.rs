//! What programs and the command learn of the fallback, and what it leaves alone.

use std::fs;

use support::cases::{OB1, STAGE, figure};
use support::{CONDA_4, CONDA_5, DEBIAN, Job, fallback};

fn job(build: &str, settings: &str) -> Option<Job> {
    Job::new(build, &format!("{STAGE} {OB1} {settings}"))
}

/// The calls and bytes that rank 0 has staged.
fn staged(job: &Job, call: &str) -> [f64; 2] {
    let program = job.compile("tests/programs/staged.c", &[]);
    let output = job.mpirun(program, &[call]).expect_success();
    ["calls", "bytes"].map(|what| figure(&output, &format!("mpi_cuda_fallback_staged_{what}")))
}

#[test]
fn the_counters_show_that_only_what_fails_is_staged() {
    if let Some(job) = job(DEBIAN, "") {
        assert_eq!(staged(&job, "sendrecv"), [2.0, 8000.0]);
        assert_eq!(staged(&job, "host"), [0.0; 2]);
    }
    if let Some(job) = job(CONDA_4, "opal_cuda_support=1") {
        assert_eq!(staged(&job, "sendrecv"), [0.0; 2]);
        assert_eq!(staged(&job, "iallreduce"), [1.0, 8000.0]);
    }
    if let Some(job) = job(CONDA_5, "opal_cuda_support=1") {
        assert_eq!(staged(&job, "wildcard"), [0.0; 2]);
    }
}

#[test]
fn with_staging_the_requirement_is_met() {
    for build in [DEBIAN, CONDA_5] {
        let Some(job) = job(
            build,
            "opal_cuda_support=0 mpi_require_cuda_support=p2p,datatype,coll,reduce,ireduce",
        ) else {
            continue;
        };
        let probe = job.probe();
        assert_eq!(probe.variable("path"), "fallback/host-staging");
        assert_eq!(probe.mpix(), build == CONDA_5, "{}", probe.output);
        assert_eq!(probe.output.expect_success().stderr, "");
    }
}

#[test]
fn with_no_gpu_it_is_still_no_and_silent() {
    for lack in ["+no-driver", "+zero-devices"] {
        if let Some(job) = job(DEBIAN, lack) {
            let probe = job.probe();
            assert_eq!(probe.variable("path"), "none");
            assert_eq!(probe.output.expect_success().stderr, "");
        }
    }
}

#[track_caller]
fn assert_refused(job: &Job, why: &str) {
    let probe = job.probe();
    assert_eq!(probe.variable("path"), "none");
    let output = probe.output.expect_success();
    assert_eq!(
        output.stderr.matches("[fallback-unavailable]").count(),
        1,
        "{output}"
    );
    assert!(output.stderr.contains(why), "{output}");
}

#[test]
fn a_missing_or_foreign_library_is_refused_once() {
    let Some(job) = job(DEBIAN, "") else { return };
    let library = job
        .home()
        .join(".openmpi/components")
        .join(fallback().file_name().unwrap());
    fs::remove_file(&library).unwrap();
    assert_refused(&job, "No such file");
    let source = "const unsigned long ompi_cuda_aware_fallback[3] = {1};";
    let compile = format!(
        "echo '{source}' | cc -shared -fPIC -xc - -o {}",
        library.display()
    );
    job.shell(&compile).expect_success();
    assert_refused(&job, "belongs to another build");
}

/// The first is missed before anything is wrapped, and the second at the first communicator.
#[test]
fn an_unknown_layout_leaves_the_job_as_it_was() {
    for symbol in ["ompi_grequest_complete", "ompi_mpi_group_null"] {
        if let Some(job) = job(DEBIAN, &format!("OMPI_CUDA_AWARE_FAULT={symbol}")) {
            assert_refused(&job, symbol);
        }
    }
}

#[test]
fn verify_tries_it_with_nothing_installed() {
    if let Some(job) = job(DEBIAN, "+no-plugin") {
        let output = job.command(&["verify", "--only", "p2p,ireduce"]);
        let output = output.expect_success();
        assert!(output.stdout.contains("plugin-not-loaded"), "{output}");
    }
}

#[test]
fn the_report_counts_on_it_only_where_jobs_get_it() {
    let assert_no = |job: &Job, code: &str| {
        let output = job.command(&["--json"]);
        assert_eq!(output.json()["support"], false, "{output}");
        assert!(output.stdout.contains(code), "{output}");
        let exports = job.command(&["env"]).stdout;
        assert!(exports.contains("JULIA_MPI_HAS_CUDA=false"), "{exports}");
    };
    for (settings, code) in [
        ("+no-plugin", "plugin-not-loaded"),
        ("hook=^cuda_aware", "plugin-not-loaded"),
        ("mpi_cuda_fallback=staged", "must be off, abort or stage"),
    ] {
        job(DEBIAN, settings).inspect(|job| assert_no(job, code));
    }

    let Some(job) = job(DEBIAN, "") else { return };
    let report = job.command(&["--json"]).expect_success().json();
    assert_eq!(report["operations"]["ireduce"], "yes", "{report}");
    let folder = job.home().join(".openmpi/components");
    fs::remove_file(folder.join(fallback().file_name().unwrap())).unwrap();
    assert_no(&job, "fallback-unavailable");
}

#[test]
fn its_offer_includes_the_install_step_where_that_is_needed() {
    for (plugin, is_needed) in [("+no-plugin", true), ("", false)] {
        if let Some(job) = Job::new(DEBIAN, &format!("{OB1} {plugin}")) {
            let fix = &job.command(&["--json"]).json()["findings"][0]["fix"];
            assert_eq!(fix["env"]["OMPI_MCA_mpi_cuda_fallback"], "stage", "{fix}");
            assert_eq!(
                fix["text"]
                    .as_str()
                    .unwrap()
                    .contains("ompi-cuda-info install"),
                is_needed,
                "{fix}"
            );
        }
    }
}

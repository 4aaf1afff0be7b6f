//! The library that replaces `MPIX_Query_cuda_support()`.

use std::process::Command;

use super::{BLIND_UCX, WORKING, mpich, run};
use support::{CONDA_4, CONDA_5, DEBIAN, Job};

/// Puts the preload library in the job's home folder, and in its environment.
fn preload(job: &mut Job) {
    job.command(&["unpack", "."]).expect_success();
    let library = job.home().join("lib/libompi-cuda-aware-preload.so");
    job.set("LD_PRELOAD", library);
}

/// Each case is a build, its settings, and MPI's own claim beside the truth.
const CLAIMS: [(&str, &str, u8, u8); 7] = [
    (CONDA_5, WORKING, 1, 1),
    (CONDA_5, BLIND_UCX, 1, 0),
    (CONDA_5, "opal_cuda_support=1 +no-plugin", 1, 1),
    (CONDA_5, "+no-plugin", 0, 0),
    (CONDA_4, "", 1, 0),
    (CONDA_4, "+no-plugin", 1, 1),
    (DEBIAN, "", 0, 0),
];

#[test]
fn only_the_preload_library_changes_what_an_unmodified_program_hears() {
    for (build, settings, claim, truth) in CLAIMS {
        let Some(mut job) = Job::new(build, settings) else {
            continue;
        };
        let program = job.compile("tests/programs/api/unmodified.c", &[]);
        let before = u8::from(build == CONDA_4);
        let plain = job.run(&program, &[]).expect_success();
        assert_eq!(
            plain.stdout,
            format!("before={before} during={claim}\n"),
            "{plain}"
        );
        preload(&mut job);
        let preloaded = job.mpirun(&program, &[]).expect_success();
        assert_eq!(
            preloaded.stdout,
            format!("before={before} during={truth}\n").repeat(2),
            "{preloaded}"
        );
    }
}

#[test]
fn the_preload_library_finds_a_libmpi_that_was_loaded_locally() {
    for (build, settings, _, truth) in CLAIMS {
        let Some(mut job) = Job::new(build, settings) else {
            continue;
        };
        let library = job.compile("tests/programs/api/unmodified.c", &["-shared", "-fPIC"]);
        let loader = job.home().join("local");
        run(Command::new("cc")
            .args(["tests/programs/api/local.c", "-ldl", "-o"])
            .arg(&loader));
        preload(&mut job);
        let output = job
            .run(loader, &[library.to_str().unwrap()])
            .expect_success();
        let before = u8::from(build == CONDA_4);
        assert_eq!(
            output.stdout,
            format!("without-mpi=0 before={before} during={truth}\n"),
            "{output}"
        );
    }
}

#[test]
fn the_preload_library_answers_in_a_session() {
    let Some(mut job) = Job::new(CONDA_5, BLIND_UCX) else {
        return;
    };
    let program = job.compile("tests/programs/api/unmodified.c", &[]);
    assert_eq!(
        job.run(&program, &["session"]).stdout,
        "before=0 during=1\n"
    );
    preload(&mut job);
    assert_eq!(
        job.run(&program, &["session"]).stdout,
        "before=0 during=0\n"
    );
}

#[test]
fn the_preload_library_leaves_an_unknown_verdict_to_open_mpi() {
    // A tie with coll/cuda, so either may do the reductions.
    let Some(mut job) = Job::new(CONDA_4, "opal_cuda_support=1 coll_tuned_priority=78") else {
        return;
    };
    assert_eq!(job.probe().info("support"), "unknown");
    preload(&mut job);
    assert!(job.probe().mpix());
}

#[test]
fn the_preload_library_leaves_mpich_its_own_answer() {
    let (Some(mpicc), Some(mut job)) = (mpich(), Job::new(DEBIAN, "")) else {
        return;
    };
    let program = job.home().join("unmodified");
    run(Command::new(mpicc)
        .args(["tests/programs/api/unmodified.c", "-o"])
        .arg(&program));
    let plain = job.run(&program, &[]).expect_success();
    preload(&mut job);
    assert_eq!(job.run(&program, &[]).expect_success().stdout, plain.stdout);
}

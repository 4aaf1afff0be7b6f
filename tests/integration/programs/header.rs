//! `ompi-cuda-aware.h`.

use std::process::Command;

use tempfile::TempDir;

use super::{BLIND_UCX, WORKING, mpich, run};
use support::{Build, CONDA_4, CONDA_5, DEBIAN, Job, Output};

/// In the order of the header's enum.
const CLASSES: [&str; 9] = [
    "support",
    "p2p",
    "datatype",
    "coll",
    "reduce",
    "ireduce",
    "rma",
    "accumulate",
    "io",
];
const STRICT: [&str; 8] = [
    "-O2",
    "-Wall",
    "-Wextra",
    "-pedantic",
    "-Wconversion",
    "-Wshadow",
    "-Wundef",
    "-Werror",
];

fn all_unknown() -> String {
    ["unknown"; CLASSES.len()].join(",")
}

/// Runs `tests/programs/api/query.c` as a singleton.
fn query(job: &Job, mode: &str) -> Output {
    let program = job.compile("tests/programs/api/query.c", &["-Isrc/api", &header_key()]);
    job.run(program, &[mode]).expect_success()
}

/// A flag that changes with the header, so that the harness compiles again.
fn header_key() -> String {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let header = include_str!("../../../src/api/ompi-cuda-aware.h");
    format!(
        "-DHEADER_{:x}",
        BuildHasherDefault::<DefaultHasher>::new().hash_one(header)
    )
}

fn stage<'a>(output: &'a Output, name: &str) -> Vec<&'a str> {
    let value = |line: &'a str| line.strip_prefix(name)?.strip_prefix('=');
    output.stdout.lines().filter_map(value).collect()
}

#[test]
fn the_header_gives_each_class_as_the_plugin_published_it() {
    for (build, settings, support) in [
        (CONDA_5, WORKING, "1"),
        (CONDA_5, "+ucx", "0"),
        (CONDA_4, WORKING, "1"),
        (CONDA_4, BLIND_UCX, "0"),
        (DEBIAN, "", "0"),
    ] {
        let Some(job) = Job::new(build, &format!("{settings} --ranks=1 --ctx-never")) else {
            continue;
        };
        let probe = job.probe();
        let published = CLASSES.map(|class| match probe.info(class) {
            "true" => "yes",
            "false" => "no",
            word => word,
        });
        let output = query(&job, "world");
        assert_eq!(stage(&output, "before"), [all_unknown()], "{output}");
        assert_eq!(stage(&output, "during"), [published.join(",")], "{output}");
        assert_eq!(stage(&output, "after"), [published.join(",")], "{output}");
        assert_eq!(stage(&output, "support"), [support], "{output}");
        assert_eq!(stage(&output, "no-such-class"), ["unknown,unknown"]);
    }
}

#[test]
fn the_header_says_unknown_without_the_plugin_and_when_first_asked_after_finalize() {
    for build in [CONDA_5, CONDA_4] {
        for (settings, mode, name) in [
            ("+no-plugin", "world", "during"),
            ("hook=^cuda_aware", "world", "during"),
            ("", "late", "after"),
        ] {
            let Some(job) = Job::new(build, &format!("{WORKING} {settings}")) else {
                continue;
            };
            let output = query(&job, mode);
            assert_eq!(stage(&output, name), [all_unknown()], "{output}");
        }
    }
}

#[test]
fn every_thread_gets_the_answer_even_one_that_asked_during_start_up() {
    for build in [CONDA_5, CONDA_4] {
        let Some(job) = Job::new(build, WORKING) else {
            continue;
        };
        for (mode, threads) in [("threads", 8), ("racing", 1)] {
            let output = query(&job, mode);
            let answers = stage(&output, "during");
            assert_eq!(answers.len(), threads, "{output}");
            assert!(
                answers
                    .iter()
                    .all(|line| line.starts_with("yes,yes,yes,yes,yes,no,")),
                "{output}"
            );
        }
    }
}

#[test]
fn the_header_answers_in_a_session() {
    for (settings, answer) in [
        (WORKING, "yes,yes,"),
        ("", "no,no,"),
        ("+no-plugin", "unknown,unknown,"),
    ] {
        let Some(job) = Job::new(CONDA_5, settings) else {
            return;
        };
        let output = query(&job, "session");
        assert!(stage(&output, "during")[0].starts_with(answer), "{output}");
        assert_eq!(stage(&output, "after"), stage(&output, "during"));
    }
}

#[test]
fn the_header_says_unknown_on_mpich() {
    let (Some(mpicc), Some(job)) = (mpich(), Job::new(DEBIAN, "")) else {
        return;
    };
    let program = job.home().join("query");
    run(Command::new(mpicc)
        .args(["-Isrc/api", "-pthread", "tests/programs/api/query.c", "-o"])
        .arg(&program));
    let output = job.run(program, &[]).expect_success();
    assert_eq!(stage(&output, "during"), [all_unknown()]);
    assert_eq!(stage(&output, "support"), ["0"]);
}

#[test]
fn the_header_builds_without_warnings_in_every_dialect_with_only_libmpi() {
    let open_mpi = [CONDA_5, CONDA_4].map(|name| Some(Build::find(name)?.prefix.join("include")));
    let other =
        mpich().map(|_| format!("/usr/include/{}-linux-gnu/mpich", std::env::consts::ARCH).into());
    let folder = TempDir::new().unwrap();
    for include in open_mpi.into_iter().chain([other]).flatten() {
        for standard in ["c89", "c99", "c11", "c++98", "c++17"] {
            let (compiler, language) = if standard.starts_with("c++") {
                ("c++", "c++")
            } else {
                ("cc", "c")
            };
            let object = folder.path().join("portable.o");
            run(Command::new(compiler)
                .args(STRICT)
                .args([
                    "-DOMPI_SKIP_MPICXX",
                    "-DMPICH_SKIP_MPICXX",
                    "-Isrc/api",
                    "-isystem",
                ])
                .arg(&include)
                .args([
                    &format!("-std={standard}"),
                    "-x",
                    language,
                    "-c",
                    "tests/programs/api/portable.c",
                    "-o",
                ])
                .arg(&object));
            let needed = run(Command::new("nm")
                .args(["--undefined-only", "--portability"])
                .arg(&object));
            let provided = ["PMPI_", "ompi_", "_GLOBAL_OFFSET_TABLE_", "__stack_chk_"];
            assert!(
                needed
                    .lines()
                    .all(|line| provided.iter().any(|start| line.starts_with(start))),
                "{needed}"
            );
        }
    }
}

//! `ompi-cuda-aware.h`.

use std::process::Command;

use tempfile::TempDir;

use super::{BLIND_UCX, WORKING, mpich, run};
use support::{Build, CONDA_4, CONDA_5, DEBIAN, Job, Output};
use verdict::calls::Call;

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

const NO_DETAILS: &str = "unknown none -";

fn all_unknown() -> String {
    ["unknown"; CLASSES.len()].join(",")
}

/// Runs `tests/programs/api/query.c` as a singleton.
fn query(job: &Job, mode: &str) -> Output {
    query_functions(job, mode, &["MPI_Send"])
}

fn query_functions(job: &Job, mode: &str, functions: &[&str]) -> Output {
    let program = job.compile("tests/programs/api/query.c", &["-Isrc/api", &header_key()]);
    job.run(program, &[&[mode], functions].concat())
        .expect_success()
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

        let send = if probe.info("p2p") == "yes" {
            "basic"
        } else {
            "-"
        };
        let details = format!("{} {} {send}", probe.info("reason"), probe.info("memory"));
        assert_eq!(stage(&output, "before-details"), [NO_DETAILS], "{output}");
        assert_eq!(stage(&output, "during-details"), [&details], "{output}");
        assert_eq!(stage(&output, "after-details"), [&details], "{output}");
        assert_eq!(probe.variable("memory"), probe.info("memory"));
        assert_eq!(probe.info("memory").starts_with("plain"), support == "1");
    }
}

/// How each of these functions works: `any`, `basic` or `-`.
fn uses(job: &Job, functions: &[&str]) -> Vec<String> {
    let output = query_functions(job, "world", functions);
    let words = stage(&output, "during-details")[0].split(' ');
    words.skip(2).map(String::from).collect()
}

#[test]
fn a_function_with_an_exception_gets_no_plain_yes_although_its_class_works() {
    let Some(job) = Job::new(CONDA_5, &format!("{WORKING} +ucx osc=ucx")) else {
        return;
    };
    let (functions, expected): (Vec<_>, Vec<_>) = [
        ("MPI_Allreduce", "basic"),
        ("MPI_Iallreduce", "-"),
        ("MPI_Reduce_scatter_block", "-"),
        ("MPI_Reduce_scatter", "-"),
        ("MPI_Pack", "basic"),
        ("MPI_Pack_external", "-"),
        ("MPI_Win_create", "any"),
        ("MPI_File_write_at_all_begin", "-"),
        ("pmpi_ISEND", "basic"),
        ("MPIX_Bcast_init", "basic"),
        ("bcast", "basic"),
        ("MPI_Sen", "-"),
        ("MPI_Sendx", "-"),
        ("MPI_Barrier", "-"),
        ("MPI_", "-"),
        ("", "-"),
    ]
    .into_iter()
    .unzip();
    assert_eq!(uses(&job, &functions), expected);
}

#[test]
fn the_fallback_turns_a_no_or_an_exception_into_a_plain_yes_where_it_stages() {
    let Some(job) = Job::new(CONDA_4, "opal_cuda_support=0 mpi_cuda_fallback=stage") else {
        return;
    };
    let functions = ["MPI_Send", "MPI_Iallreduce", "MPI_Pack_external"];
    assert_eq!(uses(&job, &functions), ["any", "any", "-"]);
}

#[test]
fn the_header_gives_every_function_as_the_plugin_published_it() {
    let Some(job) = Job::new(CONDA_4, WORKING) else {
        return;
    };
    let probe = job.probe();
    let published = probe.info("functions").as_bytes();
    let word = |call: Call| {
        let pair = &published[2 * call.operation as usize..];
        match [0, 1].map(|index| (pair[index] - b'0') >> call.form as u8 & 1) {
            [1, _] => "any",
            [_, 1] => "basic",
            _ => "-",
        }
    };
    let (expected, functions): (Vec<_>, Vec<_>) =
        Call::named().map(|(call, name)| (word(call), name)).unzip();
    assert_eq!(uses(&job, &functions), expected);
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
            assert_eq!(stage(&output, "after-details"), [NO_DETAILS], "{output}");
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
            let details = stage(&output, "during-details");
            assert!(details[0].ends_with(" basic"), "{output}");
            assert_eq!(details, vec![details[0]; threads], "{output}");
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
        let send_works = stage(&output, "during-details")[0].ends_with(" basic");
        assert_eq!(send_works, settings == WORKING, "{output}");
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
    assert_eq!(stage(&output, "during-details"), ["unknown none"]);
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

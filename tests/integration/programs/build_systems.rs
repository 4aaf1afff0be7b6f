//! The files that `unpack` writes for CMake and pkg-config, in a folder that has moved since.

use super::{WORKING, example, needs};
use support::{CONDA_4, Job};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn unpacked_and_moved(tool: &str) -> Option<Job> {
    needs(tool)?;
    let mut job = Job::new(CONDA_4, WORKING)?;
    job.set("OMPI_CC", "cc");
    job.shell("ompi-cuda-info unpack first && mv first moved")
        .expect_success();
    Some(job)
}

fn assert_builds_the_example(job: &Job, script: &str, program: &str) {
    job.shell(&format!("export LIBRARY_PATH=$LD_LIBRARY_PATH; {script}"))
        .expect_success();
    let output = job.run(program, &[]).expect_success();
    assert_eq!(output.stdout, "rank 0: direct, got 42\n", "{output}");
}

#[test]
fn cmake_builds_the_example() {
    let Some(job) = unpacked_and_moved("cmake") else {
        return;
    };
    let source = example("");
    let script =
        format!("cmake -S {source} -B build -DCMAKE_PREFIX_PATH=$PWD/moved && cmake --build build");
    assert_builds_the_example(&job, &script, "build/header");
}

#[test]
fn cmake_accepts_only_the_versions_that_the_header_serves() {
    let Some(job) = unpacked_and_moved("cmake") else {
        return;
    };
    let requests = [
        ("".to_owned(), true),
        ("0.0.1".into(), true),
        (format!("{VERSION} EXACT"), true),
        (format!("0.0.1...{VERSION}"), true),
        ("0.0.1 EXACT".into(), false),
        (format!("0.0.1...<{VERSION}"), false),
        ("99".into(), false),
    ];
    let mut project = "cmake_minimum_required(VERSION 3.19)\nproject(versions NONE)\n".to_owned();
    let mut expected = String::new();
    for (request, is_found) in requests {
        project += &format!("find_package(ompi-cuda-aware {request} QUIET)\n");
        project += &format!("message(\"{request}: ${{ompi-cuda-aware_FOUND}}\")\n");
        expected += &format!("{request}: {}\n", u8::from(is_found));
    }
    std::fs::write(job.home().join("CMakeLists.txt"), project).unwrap();
    let output = job.shell("cmake -S . -B build -DCMAKE_PREFIX_PATH=$PWD/moved");
    assert_eq!(output.expect_success().stderr, expected);
}

#[test]
fn pkg_config_builds_the_example() {
    let Some(mut job) = unpacked_and_moved("pkg-config") else {
        return;
    };
    job.set("PKG_CONFIG_PATH", job.home().join("moved/share/pkgconfig"));
    let script = format!(
        "pkg-config --exact-version={VERSION} ompi-cuda-aware && mpicc $(pkg-config --cflags ompi-cuda-aware) {} -l:libcuda.so.1",
        example("header.c")
    );
    assert_builds_the_example(&job, &script, "./a.out");
}

//! The settings and builds of UCX, libfabric and UCC.

use std::fs;

use serde_json::{Value, json};
use support::{CONDA_4, CONDA_5, DEBIAN, Job, root};
use verdict::Code;

const ON_UCX: &str = "+ucx opal_cuda_support=1";

/// The report of a job whose home folder has this file.
fn report_with(job: &Job, file: &str, contents: &[u8]) -> Value {
    fs::write(job.home().join(file), contents).unwrap();
    job.command(&["--json"]).json()
}

#[track_caller]
fn finding(report: &Value, code: Code) -> &Value {
    let mut findings = report["findings"].as_array().unwrap().iter();
    let found = findings.find(|finding| finding["code"] == code.to_string());
    found.unwrap_or_else(|| panic!("no {code} in {report:#}"))
}

#[track_caller]
fn assert_blames(finding: &Value, place: &str, fix: Value) {
    let source = finding["source"].as_str().unwrap();
    assert!(source.ends_with(place), "{finding:#}");
    assert_eq!(finding["fix"]["env"], fix);
}

#[test]
fn ucx_conf_counts_as_ucx_reads_it() {
    let Some(job) = Job::new(CONDA_4, ON_UCX) else {
        return;
    };
    let copy = json!({"UCX_MEMTYPE_COPY_ENABLE": "y"});
    let cases: [(&[u8], _, _, _); 7] = [
        (
            b"\nUCX_PROTO_ENABLE=y # faster\n",
            Code::UcxInitFailed,
            2,
            json!({}),
        ),
        (
            b"\xef\xbb\xbfUCX_MEMTYPE_COPY_ENABLE=n ; comment\r\n# caf\xe9\r\n",
            Code::UcxMemtypeCopyOff,
            1,
            copy.clone(),
        ),
        (
            b"UCX_MEMTYPE_COPY_ENABLE : No\n[other]\nCPU model=none\nUCX_MEMTYPE_COPY_ENABLE=y\n",
            Code::UcxMemtypeCopyOff,
            1,
            copy,
        ),
        (
            b"UCX_MEMTYPE_COPY_ENABLE=y\nMPI_UCX_MEMTYPE_COPY_ENABLE=n\n",
            Code::UcxMemtypeCopyOff,
            2,
            json!({"MPI_UCX_MEMTYPE_COPY_ENABLE": "y"}),
        ),
        (
            b"\nUCX_TLS=sm,self,tcp ; CPU jobs\n",
            Code::UcxTlsExcludesCuda,
            2,
            json!({"UCX_TLS": "sm,self,tcp,cuda_copy,cuda_ipc"}),
        ),
        (
            b"UCX_MODULES = ^cuda ; broken here\n",
            Code::UcxModulesExcludeCuda,
            1,
            json!({"UCX_MODULES": "all"}),
        ),
        (
            b"UCX_MEM_CUDA_HOOK_MODE=none ; not bistro\n",
            Code::UcxMemtypeCacheUnproven,
            1,
            json!({"UCX_MEMTYPE_CACHE": "n"}),
        ),
    ];
    for (contents, code, line, fix) in cases {
        let report = report_with(&job, "ucx.conf", contents);
        assert_ne!(report["operations"]["p2p"], "yes", "{code}");
        assert_blames(finding(&report, code), &format!("/ucx.conf:{line}"), fix);
    }
}

#[test]
fn a_section_for_another_cpu_does_not_count_and_ucx_warns_of_nothing() {
    let Some(job) = Job::new(CONDA_4, ON_UCX) else {
        return;
    };
    let contents =
        "[other]\nCPU model=none\nUCX_MEMTYPE_COPY_ENABLE=n\nUCX_MEM_CUDA_HOOK_MODE=none\n";
    fs::write(job.home().join("ucx.conf"), contents).unwrap();
    let probe = job.probe();
    assert_eq!(probe.info("support"), "true", "{}", probe.output);
    assert!(
        !probe.output.to_string().contains("WARN"),
        "{}",
        probe.output
    );
}

#[test]
fn the_line_of_a_parameter_file_is_found_however_it_was_saved() {
    let Some(job) = Job::new(CONDA_5, "opal_cuda_support=1 pml=ob1") else {
        return;
    };
    let contents = b"# caf\xe9\n/*\ncoll = ^cuda\n*/\ncoll = ^han\n--mca coll ^cuda\n";
    let report = report_with(&job, ".openmpi/mca-params.conf", contents);
    let excluded = finding(&report, Code::CollCudaExcluded);
    assert_blames(excluded, "/mca-params.conf:6", json!({"OMPI_MCA_coll": ""}));
}

#[test]
fn the_command_for_trying_ucx_does_not_abort_where_ucx_declines() {
    let Some(job) = Job::new(DEBIAN, "") else {
        return;
    };
    let (_, command) = Code::UcxExcluded.page().fix.split_once(": ").unwrap();
    let command = command.trim_end_matches('.');
    for (prefix, pml) in [("", "ucx"), ("UCX_TLS=nothing", "ob1")] {
        let report = job.shell(&format!("{prefix} {command} --json")).json();
        assert_eq!(report["pml"], pml, "{report:#}");
    }
}

#[test]
fn easybuild_users_are_sent_to_its_ucx_cuda_module() {
    let Some(mut job) = Job::new(DEBIAN, "+ucx") else {
        return;
    };
    for (root, is_its_own) in [("/", true), ("/software/UCX", false)] {
        job.set("EBROOTUCX", root);
        let report = job.command(&["--json"]).json();
        let advice = &finding(&report, Code::UcxBuiltWithoutCuda)["fix"]["text"];
        assert_eq!(advice.to_string().contains("UCX-CUDA/1."), is_its_own);
    }
}

#[test]
fn a_cuda_build_of_libfabric_counts_only_once_it_has_loaded_the_runtime() {
    let settings =
        "opal_cuda_support=1 pml=cm mtl=ofi mtl_ofi_provider_include=shm +shm-as-network";
    let Some(mut job) = Job::new(CONDA_5, settings) else {
        return;
    };
    let runtime = job.home().join("libcudart.so");
    std::os::unix::fs::symlink(job.build.library("libcudart.so.12"), &runtime).unwrap();
    job.set("PRETEND_CUDA_BUILD_WITH_RUNTIME", "libcudart.so");
    let report = job.command(&["--json"]).json();
    let message = finding(&report, Code::OfiBuiltWithoutCuda)["message"].to_string();
    assert!(message.contains("could not load libcudart.so"), "{message}");

    let script = "LD_LIBRARY_PATH=$HOME:$LD_LIBRARY_PATH ompi-cuda-info --json";
    let report = job.shell(script).json();
    assert_eq!(report["operations"]["p2p"], "yes", "{report:#}");
}

#[test]
fn our_declarations_match_the_headers_of_ucx_and_ucc() {
    if let Some(job) = Job::new(CONDA_5, "") {
        assert!(
            job.compile("tests/programs/library-layouts.c", &["-Wno-sign-compare"])
                .exists()
        );
    }
}

#[test]
fn the_checked_in_bindings_match_the_library_header() {
    let generated = bindgen::builder()
        .header(root().join("ompi-headers/libraries.h").to_string_lossy())
        .allowlist_item("(oca|OCA)_.*")
        .raw_line("// Generated from ompi-headers/libraries.h by `UPDATE=1 cargo test --test integration bindings`.")
        .disable_header_comment()
        .ctypes_prefix("std::ffi")
        .layout_tests(false)
        .derive_debug(false)
        .generate()
        .expect("bindgen needs libclang")
        .to_string();
    let file = root().join("src/observe/abi.rs");
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&file, &generated).unwrap();
    }
    assert_eq!(fs::read_to_string(file).unwrap(), generated);
}

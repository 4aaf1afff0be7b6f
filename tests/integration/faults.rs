//! Whatever goes wrong in or around the plugin, the job finishes, and the answer is right or unknown.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use observe::EntryPoint;
use strum::VariantArray;
use support::steps::{alone, assert_printed, messages, on_both, together};
use support::{CONDA_4, CONDA_5, Job, plugin};

/// Everything that the plugin can do is switched on.
const BUSY: &str = "opal_cuda_support=1 mpi_display_cuda_support=1 mpi_require_cuda_support=1";

/// The entry points that a healthy job passes and the symbols that it looks up, by the plugin's own
/// account.
fn fault_points(job: &mut Job, steps: &str) -> BTreeSet<String> {
    job.set("OMPI_CUDA_AWARE_FAULT", "list");
    let output = alone(job, steps).expect_success();
    let names = output
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix("can fail: "));
    names.map(String::from).collect()
}

fn entry_points() -> BTreeSet<String> {
    EntryPoint::VARIANTS
        .iter()
        .map(|entry| <&str>::from(entry).into())
        .collect()
}

/// Runs a healthy job once for each fault.
fn survive(job: &mut Job, faults: &BTreeSet<String>, steps: &str) {
    for fault in faults {
        job.set("OMPI_CUDA_AWARE_FAULT", fault);
        let output = alone(job, steps);
        let finished = output.status == 0 && output.stdout.ends_with("done\n");
        assert!(
            finished && !output.stdout.contains("false") && !output.stderr.contains("panic"),
            "{fault}: {output}"
        );
    }
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only debug builds inject faults")]
fn a_panic_at_any_entry_point_stays_inside() {
    let mut tried = BTreeSet::new();
    for mut job in on_both(BUSY) {
        let steps = match job.build.name.as_str() {
            CONDA_5 => "session init info finalize session-finalize",
            _ => "init info finalize",
        };
        let passed = &fault_points(&mut job, steps) & &entry_points();
        survive(&mut job, &passed, steps);
        tried.extend(passed);
        job.set("OMPI_CUDA_AWARE_FAULT", "pml_init");
        assert_printed(alone(&job, "init info finalize"), "info=unknown");
    }
    let (Some(mut failing), Some(mut command)) = (
        Job::new(CONDA_4, "pml=ucx +without=mca_pml_ucx.so"),
        Job::new(CONDA_4, "opal_cuda_support=1 +no-plugin"),
    ) else {
        return;
    };
    // Open MPI's own failure is all that is left.
    failing.set("OMPI_CUDA_AWARE_FAULT", "init_error");
    let output = alone(&failing, "init");
    assert_eq!((output.status, messages(&output)), (1, 0), "{output}");
    // The command's ranks watch `MPI_Init` by themselves, and are left with no verdict.
    command.set("OMPI_CUDA_AWARE_FAULT", "hook_open");
    let output = command.command(&["--json"]);
    assert!(output.stdout.contains("unsupported-open-mpi"), "{output}");
    tried.extend(["init_error", "hook_open"].map(String::from));
    assert_eq!(tried, entry_points());
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only debug builds inject faults")]
fn any_symbol_may_be_missing() {
    const STEPS: &str = "init info finalize";
    // 4.1 starts much faster, so 5.0 gets only the symbols that 4.1 does not use.
    let mut tried = entry_points();
    for (build, pml, sample) in [
        (CONDA_4, "pml=ob1 osc=^ucx", "opal_pmix"),
        (CONDA_4, "+ucx", "ucp_get_version"),
        (CONDA_5, "+ucx", "PMIx_Put"),
    ] {
        let Some(mut job) = Job::new(build, &format!("{BUSY} {pml}")) else {
            continue;
        };
        let mut symbols = &fault_points(&mut job, STEPS) - &tried;
        // A driver that lacks a function is a true no.
        symbols.retain(|name| !name.starts_with("cu"));
        assert!(symbols.contains(sample), "{symbols:?}");
        survive(&mut job, &symbols, STEPS);
        tried.extend(symbols);
    }
}

#[test]
fn on_a_version_that_it_does_not_know_it_steps_aside() {
    for version in [
        "Open MPI v9.0.0, package: x",
        "Open MPI v5.1.0",
        "IBM Spectrum MPI 10.4",
        "",
    ] {
        for mut job in on_both("opal_cuda_support=1 mpi_require_cuda_support=1") {
            job.set(
                "LD_PRELOAD",
                job.compile("tests/programs/future.c", &["-shared", "-fPIC"]),
            );
            job.set("LIBRARY_VERSION", version);
            let output = assert_printed(
                together(&job, "init t-init read t-finalize finalize"),
                "read=0,unknown",
            );
            assert!(
                messages(&output) == 1 && output.stderr.contains("[unsupported-open-mpi]"),
                "{output}"
            );
        }
    }
}

#[test]
fn a_version_that_does_not_match_the_layout_is_not_trusted() {
    for (build, version) in [(CONDA_4, "Open MPI v5.0.3"), (CONDA_5, "Open MPI v4.1.8")] {
        let Some(mut job) = Job::new(build, "opal_cuda_support=1") else {
            continue;
        };
        job.set(
            "LD_PRELOAD",
            job.compile("tests/programs/future.c", &["-shared", "-fPIC"]),
        );
        job.set("LIBRARY_VERSION", version);
        assert_printed(
            alone(&job, "init t-init read t-finalize finalize"),
            "read=0,unknown",
        );
    }
}

#[test]
fn a_stub_truncated_or_partial_driver_is_no_yes() {
    for job in on_both("opal_cuda_support=1 +stub-driver") {
        assert_printed(alone(&job, "init info finalize"), "info=false");
    }
    for mut job in on_both("opal_cuda_support=1 +gpu-without-driver") {
        fs::write(
            job.home().join("libcuda.so.1"),
            &fs::read(plugin()).unwrap()[..40],
        )
        .unwrap();
        job.set("LD_LIBRARY_PATH", job.home());
        assert_printed(alone(&job, "init info finalize"), "info=false");
    }
    let Some(job) = Job::new(CONDA_5, "opal_cuda_support=1 +no-cuMemcpyAsync") else {
        return;
    };
    let output = alone(&job, "init info finalize").expect_success();
    assert!(!output.stdout.contains("true"), "{output}");
}

#[test]
fn a_closed_or_broken_stderr_and_a_fork_do_no_harm() {
    for job in on_both(&format!(
        "{BUSY} hook_cuda_aware_verbose=100 mpi_warn_on_fork=0"
    )) {
        for first in ["close-stderr", "break-stderr"] {
            assert_printed(
                together(&job, &format!("{first} init fork info finalize")),
                "child=fine info=true",
            );
        }
    }
}

#[test]
fn readers_on_many_threads_see_whole_values_while_mpi_starts() {
    for job in on_both("opal_cuda_support=1") {
        assert_printed(
            alone(
                &job,
                "t-init start-readers init join-readers read t-finalize finalize",
            ),
            "readers=whole read=1,yes",
        );
    }
}

#[test]
fn the_plugin_may_be_replaced_under_a_running_job() {
    for job in on_both("opal_cuda_support=1 +no-plugin") {
        fs::copy(
            plugin(),
            job.home()
                .join(".openmpi/components/mca_hook_cuda_aware.so"),
        )
        .unwrap();
        let replace = "'!echo other >new && mv new .openmpi/components/mca_hook_cuda_aware.so'";
        assert_printed(
            alone(
                &job,
                &format!("init {replace} t-init read t-finalize reduce-host finalize"),
            ),
            "read=1,yes",
        );
    }
}

#[test]
fn long_and_non_utf8_values_are_harmless() {
    for mut job in
        on_both("opal_cuda_support=1 +ucx UCX_WARN_INVALID_CONFIG=n mpi_display_cuda_support=1")
    {
        let junk = [b"\xff\xfe\x1b".as_slice(), &[b'x'; 5000]].concat();
        job.set(
            "UCX_TLS",
            OsStr::from_bytes(&[b"sm,self,", junk.as_slice()].concat()),
        );
        job.set(
            "OMPI_MCA_coll",
            OsStr::from_bytes(&[b"^cuda,", junk.as_slice()].concat()),
        );
        job.set(
            "OMPI_MCA_mpi_warn_on_missing_cuda",
            OsStr::from_bytes(&junk),
        );
        job.set(
            "CUDA_VISIBLE_DEVICES",
            OsStr::from_bytes(&[b"0,", junk.as_slice()].concat()),
        );
        assert_printed(
            alone(&job, "init info t-init read t-finalize finalize"),
            "info=false read=0,no",
        );
    }
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "a release build names no frames")]
fn valgrind_finds_no_error_or_leak_of_ours() {
    if std::process::Command::new("valgrind")
        .arg("--version")
        .output()
        .is_err()
    {
        return support::skip("valgrind").unwrap_or(());
    }
    for job in on_both(&format!("{BUSY} pml=ob1 osc=^ucx --ranks=1")) {
        let program = job.compile("tests/programs/steps.c", &[]);
        let options = [
            "--leak-check=full",
            "--show-leak-kinds=definite",
            "--num-callers=14",
            "--fullpath-after=",
            program.to_str().unwrap(),
            "init",
            "info",
            "finalize",
        ];
        let output = job.mpirun("valgrind", &options).expect_success();
        assert!(
            output.stdout.contains("info=true") && output.stderr.contains("LEAK SUMMARY"),
            "{output}"
        );
        let lines: Vec<&str> = output.stderr.lines().collect();
        // The plugin is the only Rust in the process, and valgrind lists the innermost frame first.
        let is_ours =
            |frame: &&&str| frame.contains(".rs:") || frame.contains("mca_hook_cuda_aware.so)");
        for report in lines.split(|line| line.ends_with("== ")) {
            let innermost = report.iter().find(is_ours);
            // What Open MPI's own functions lose or misread beneath one of our wrappers is not ours.
            assert!(
                innermost.is_none_or(
                    |frame| frame.contains(" by 0x") && frame.contains("call_original_")
                ),
                "{}",
                report.join("\n")
            );
        }
    }
}

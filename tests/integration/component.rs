//! The plugin as a component: how it loads, and when its answer can be read.

use std::fs;
use std::process::Command;

use strum::IntoEnumIterator;
use support::steps::{alone, assert_printed, on_both, together};
use support::{CONDA_4, CONDA_5, DEBIAN, Job, plugin, root};
use verdict::Code;

const ON: &str = "opal_cuda_support=1";

#[test]
fn it_links_no_mpi_ucx_or_cuda_and_exports_only_its_entry_points() {
    let read = |tool: &str, options: &[&str]| {
        String::from_utf8(
            Command::new(tool)
                .args(options)
                .arg(plugin())
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    };
    let needed = read("readelf", &["-d"]);
    assert!(
        needed.contains("libc.so")
            && ["mpi", "open-pal", "libuc", "libcuda", "libgcc"]
                .iter()
                .all(|name| !needed.contains(name)),
        "{needed}"
    );
    let exported = read("nm", &["-D", "--defined-only", "--format=just-symbols"]);
    assert_eq!(
        exported,
        "mca_hook_cuda_aware_component\nmca_reachable_cuda_aware_component\nompi_cuda_aware_watch\n"
    );
}

#[test]
fn the_release_build_is_under_700_kb_and_holds_no_explanations() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("release-plugin");
    let build = Command::new(env!("CARGO"))
        .args([
            "build",
            "--release",
            "--locked",
            "--offline",
            "--package",
            "ompi-cuda-aware-plugin",
        ])
        .env("CARGO_TARGET_DIR", &folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .current_dir(root())
        .output()
        .unwrap();
    assert!(
        build.status.success(),
        "{}",
        String::from_utf8_lossy(&build.stderr)
    );
    let library = fs::read(folder.join("release/libmca_hook_cuda_aware.so")).unwrap();
    assert!(library.len() < 700_000, "{} bytes", library.len());
    let text = String::from_utf8_lossy(&library);
    assert!(text.contains(Code::NoDriver.page().fix));
    for code in Code::iter() {
        assert!(!text.contains(code.explanation()), "{code}");
    }
}

#[test]
fn ompi_info_shows_it_with_its_parameters() {
    for job in [CONDA_4, CONDA_5, DEBIAN]
        .into_iter()
        .filter_map(|build| Job::new(build, ""))
    {
        let output = job
            .run(job.build.program("ompi_info"), &["--all", "--parsable"])
            .expect_success();
        assert!(
            output.stdout.contains("mca:hook:cuda_aware:version") && output.stderr.is_empty(),
            "{}",
            output.stderr
        );
        // It starts no MPI, so a 0 would be a false no.
        assert!(
            output
                .stdout
                .contains(":mpi_runtime_cuda_support:value:unset\n"),
            "{}",
            job.build.name
        );
        for name in [
            "mpi_warn_on_missing_cuda",
            "mpi_require_cuda_support",
            "mpi_display_cuda_support",
            "mpi_explain_cuda_crash",
            "hook_cuda_aware_verbose",
            "mpi_runtime_cuda_support",
        ] {
            assert!(
                output.stdout.contains(&format!(":param:{name}:help:")),
                "{name} on {}",
                job.build.name
            );
        }
    }
}

#[test]
fn it_works_from_the_installation_and_when_installed_twice() {
    for (settings, with_home) in [("+no-plugin", false), ("", true)] {
        for mut job in on_both(&format!("{ON} {settings}")) {
            job.put(
                job.build.component_folder().join("mca_hook_cuda_aware.so"),
                fs::read(plugin()).unwrap(),
            );
            let output = assert_printed(together(&job, "init info finalize"), "info=true");
            assert_eq!(output.stderr, "", "with a copy at home: {with_home}");
        }
    }
}

#[test]
fn the_hook_parameter_turns_it_off() {
    for job in on_both("hook=^cuda_aware") {
        assert_printed(alone(&job, "init info finalize"), "info=absent");
    }
}

#[test]
fn every_order_of_mpi_t_and_mpi_gives_the_answer_or_unknown() {
    let orders = [
        (
            "plain-init info loader-error finalize",
            "info=true loader=clean",
        ),
        (
            "init t-init read t-finalize t-init read t-finalize finalize",
            "read=1,yes read=1,yes",
        ),
        ("init t-init finalize read", "read=1,yes"),
        (
            "t-init read init read info t-finalize finalize",
            "read=0,unknown read=1,yes info=true",
        ),
        ("t-init init finalize read", "read=1,yes"),
        ("t-init read t-finalize", "read=0,unknown"),
        ("init finalize t-init read t-finalize", "read=0,unknown"),
    ];
    for job in on_both(ON) {
        for (steps, lines) in orders {
            assert_printed(alone(&job, steps), lines);
        }
    }
    // Each of these crashes the other series, with or without the plugin.
    for (build, steps) in [
        (CONDA_5, "t-init init finalize read t-finalize"),
        (
            CONDA_4,
            "t-init t-finalize init t-init read t-finalize finalize",
        ),
    ] {
        let Some(job) = Job::new(build, ON) else {
            continue;
        };
        assert_printed(alone(&job, steps), "read=1,yes");
    }
}

#[test]
fn a_session_gets_the_answer_with_or_without_mpi_init() {
    let Some(job) = Job::new(CONDA_5, ON) else {
        return;
    };
    assert_printed(
        alone(&job, "session info t-init read t-finalize session-finalize"),
        "info=true read=1,yes",
    );
    assert_printed(
        alone(&job, "session init info finalize session-finalize"),
        "info=true",
    );
    assert_printed(
        alone(&job, "init session info session-finalize finalize"),
        "info=true",
    );
}

#[test]
fn a_session_gets_the_answer_when_the_last_coll_component_is_read_only() {
    let Some(job) = Job::new(CONDA_5, &format!("{ON} coll=basic,cuda,libnbc,self")) else {
        return;
    };
    assert_printed(alone(&job, "session info session-finalize"), "info=true");
}

#[test]
fn mpi4py_reads_it_from_a_locally_loaded_libmpi() {
    let Some(job) = Job::new(CONDA_5, ON) else {
        return;
    };
    let script = "from mpi4py import MPI; print(MPI.INFO_ENV['mpi_runtime_cuda_support'])";
    assert_eq!(
        job.run("python", &["-c", script]).expect_success().stdout,
        "true\n"
    );
}

#[test]
fn nothing_can_forge_the_answer() {
    for source in ["", "user:", "override:"] {
        for job in on_both(&format!(
            "{source}mpi_runtime_cuda_support=1 {source}mpi_runtime_cuda_p2p=yes"
        )) {
            assert_printed(
                alone(&job, "init t-init forge read info t-finalize finalize"),
                "forge=refused read=0,no info=false",
            );
        }
    }
}

#[test]
fn it_never_initialises_cuda_itself() {
    for settings in ["pml=ob1 osc=^ucx", "+ucx"] {
        for mut job in on_both(&format!("{ON} {settings} mpi_display_cuda_support=1")) {
            assert_printed(together(&job, "init info finalize"), "info=true");
            let calls = job.driver_calls();
            job.set("OMPI_MCA_hook", "^cuda_aware");
            assert_printed(together(&job, "init finalize"), "");
            assert_eq!(job.driver_calls().len(), 2 * calls.len(), "{calls:?}");
        }
    }
}

#[test]
fn it_names_the_real_winner_under_a_wrapping_pml() {
    for (build, settings) in [
        (CONDA_4, "pml_monitoring_enable=1"),
        (CONDA_5, "pml_monitoring_enable=1"),
        (CONDA_5, "vprotocol=pessimist"),
    ] {
        let Some(job) = Job::new(build, &format!("{ON} {settings}")) else {
            continue;
        };
        let probe = job.probe();
        assert_eq!(
            (probe.info("pml"), probe.info("support")),
            ("ob1", "true"),
            "{}",
            probe.output
        );
    }
}

#[test]
fn it_logs_only_when_asked() {
    for job in on_both(&format!("{ON} hook_cuda_aware_verbose=1")) {
        let output = alone(&job, "init finalize").expect_success();
        assert!(
            output.stderr.contains("INFO yes via ob1/self") && output.stderr.lines().count() == 1,
            "{output}"
        );
    }
}

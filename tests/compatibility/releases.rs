//! On each build: the plugin changes nothing, and its verdict agrees with real transfers.

use std::env::consts::ARCH;

use regex::Regex;
use strum::IntoEnumIterator;
use verdict::{Answer, Class};

use crate::{fetch, job};
use support::Transfers;
use support::hosts::{WORLD, assert_one_summary_names_the_odd_hosts};
use support::layouts::{assert_layouts_match, debian_includes};
use support::steps::{alone, assert_printed, messages, together};
use support::{CONDA_4, CONDA_5, DEBIAN, Job, Output, say};

const AS_SHIPPED: &str = "";
const OB1: &str = "opal_cuda_support=1 pml=ob1";
/// Both PMLs bid, also where the packager has ruled one out.
const UCX: &str = "opal_cuda_support=1 pml=^cm pml_ucx_tls=any pml_ucx_devices=any";
const BLIND_UCX: &str = "opal_cuda_support=1 +ucx UCX_TLS=sm,self,tcp";

/// Settings, the PML that runs under them, and whether the four core classes all work.
type Case<'a> = (&'a str, &'a str, bool);

const CUDA_IN_BOTH: &[Case] = &[
    (AS_SHIPPED, "ob1", false),
    (OB1, "ob1", true),
    (UCX, "ucx", true),
    (BLIND_UCX, "ucx", false),
];
/// UCX has no CUDA module, or one that needs more of the driver than is simulated.
const CUDA_IN_OB1: &[Case] = &[
    (AS_SHIPPED, "ob1", false),
    (OB1, "ob1", true),
    (UCX, "ucx", false),
];
const CUDA_WITHOUT_UCX: &[Case] = &[(AS_SHIPPED, "ob1", false), (OB1, "ob1", true)];
/// No packager has switched CUDA support off.
const DEBUG: &[Case] = CUDA_IN_BOTH.split_at(1).1;
/// Asking such a build for CUDA support would abort the job.
const NO_CUDA: &[Case] = &[(AS_SHIPPED, "ob1", false), ("+ucx", "ucx", false)];

macro_rules! builds {
    ($($test:ident: $build:expr, $cases:expr;)*) => {$(
        #[test]
        fn $test() {
            $cases.iter().for_each(|case| check($build, *case));
        }
    )*};
}

builds! {
    conda_4_0_1: "conda-4.0.1", NO_CUDA[..1];
    conda_4_0_2: "conda-4.0.2", CUDA_WITHOUT_UCX;
    conda_4_0_3: "conda-4.0.3", CUDA_WITHOUT_UCX;
    conda_4_0_4: "conda-4.0.4", CUDA_WITHOUT_UCX;
    conda_4_0_5: "conda-4.0.5", CUDA_WITHOUT_UCX;
    conda_4_1_1: "conda-4.1.1", CUDA_IN_OB1;
    conda_4_1_2: "conda-4.1.2", CUDA_IN_OB1;
    conda_4_1_3: "conda-4.1.3", CUDA_IN_OB1;
    conda_4_1_4: "conda-4.1.4", CUDA_IN_BOTH;
    conda_4_1_5: "conda-4.1.5-ucx-1.14.1", CUDA_IN_OB1;
    conda_4_1_6: CONDA_4, CUDA_IN_BOTH;
    conda_4_1_6_ucx_1_19: "conda-4.1.6-ucx-1.19.1", CUDA_IN_BOTH;
    conda_5_0_0: "conda-5.0.0", CUDA_IN_OB1;
    conda_5_0_2: "conda-5.0.2", CUDA_IN_OB1;
    conda_5_0_3: "conda-5.0.3", CUDA_IN_OB1;
    conda_5_0_5: "conda-5.0.5", CUDA_IN_OB1;
    conda_5_0_6: "conda-5.0.6", CUDA_IN_BOTH;
    conda_5_0_7: "conda-5.0.7", CUDA_IN_BOTH;
    conda_5_0_8: "conda-5.0.8", CUDA_IN_BOTH;
    conda_5_0_10: CONDA_5, CUDA_IN_BOTH;
    conda_5_0_11: "conda-5.0.11", CUDA_IN_BOTH;
    debug_5: "debug-5", DEBUG;
    distribution: DEBIAN, NO_CUDA;
}

#[test]
fn debug_4() {
    let prefix = fetch("debug-4");
    assert_layouts_match(&prefix.join("include"), &[debian_includes("/", "pmix2")]);
    DEBUG.iter().for_each(|case| check("debug-4", *case));
}

/// Its PMIx has a parameter file that sets `mca_base_component_path`, and `mpirun` hands that to
/// Open MPI too.
#[test]
fn debian_13_hides_the_plugin_from_mpirun_until_a_setting_is_undone() {
    let (build, steps) = ("debian-13", "init info finalize");
    let pmix = format!("usr/lib/{ARCH}-linux-gnu/pmix2");
    let mut job = job(build, AS_SHIPPED);
    assert_printed(alone(&job, steps), "info=false");
    assert_printed(together(&job, steps), "info=absent");
    assert_command_agrees(&job);
    let install = job.command(&["install", "--user"]).expect_success();
    assert!(install.stderr.contains("jobs will not load"), "{install}");

    job.put(
        job.build
            .prefix
            .join(&pmix)
            .join("share/pmix-mca-params.conf"),
        "",
    );
    assert_printed(together(&job, steps), "info=false");

    let paths = format!(
        "mca_base_component_path=.openmpi/components PMIX_MCA_mca_base_component_path=/{pmix}/lib/pmix"
    );
    for (settings, pml, supported) in NO_CUDA {
        check(build, (&format!("{paths} {settings}"), pml, *supported));
    }
}

#[test]
fn summary_across_hosts_on_old_and_new_releases() {
    // The daemons of 5.0.0 reject --allow-run-as-root.
    for build in ["conda-4.0.5", "conda-5.0.3", "conda-5.0.11"] {
        fetch(build);
        assert_one_summary_names_the_odd_hosts(build, "").unwrap();
    }
}

#[test]
fn wheel_loads_no_plugin_and_the_command_works() {
    assert_unchanged("wheel", AS_SHIPPED, "ob1");
    let job = job("wheel", AS_SHIPPED);
    assert_printed(together(&job, "init info finalize"), "info=absent");

    assert_command_agrees(&job);
    let refusal = job.command(&["install"]);
    assert!(
        refusal.status == 2 && refusal.stderr.contains("dlopen"),
        "{refusal}"
    );
}

#[test]
fn conda_3_1_runs_and_the_plugin_steps_aside() {
    let build = "conda-3.1.4";
    assert_unchanged(build, AS_SHIPPED, "ob1");

    let job = job(
        build,
        "mpi_require_cuda_support=1 mpi_display_cuda_support=1",
    );
    let steps = "init reduce-host t-init read t-finalize finalize";
    let output = assert_printed(together(&job, steps), "read=0,unknown");
    assert!(
        messages(&output) == 1 && output.stderr.contains("[unsupported-open-mpi]"),
        "{output}"
    );
    let report = job.command(&["--json"]);
    assert!(
        report.status == 2 && report.json()["support"].is_null(),
        "{report}"
    );
}

fn check(build: &str, (settings, pml, supported): Case) {
    assert_unchanged(build, settings, pml);

    let job = job(build, settings);
    let (probe, transfers) = (job.probe(), Transfers::on(&job));
    let story = format!("{}{transfers}", probe.output);
    assert!(probe.output.status == 0, "{story}");
    let said = |class: Class| -> Answer {
        serde_json::from_value(probe.variable(class.into()).into()).unwrap()
    };
    let cell = |class| {
        let outcome = if transfers.work(class) {
            "works"
        } else {
            "fails"
        };
        format!(" {class}={}/{outcome}", said(class))
    };
    let cells: String = Class::iter().map(cell).collect();
    say(&format!("{build} [{settings}]:{cells}"));

    assert_eq!(probe.variable("pml"), pml, "{story}");
    let core_works = Class::CORE.iter().all(|class| transfers.work(*class));
    assert_eq!(core_works, supported, "{story}");
    for class in Class::iter() {
        let works = transfers.work(class);
        for answer in [said(class), transfers.operations[&class]] {
            let may_doubt = !Class::CORE.contains(&class);
            let agrees = answer.known().map_or(may_doubt, |yes| yes == works);
            assert!(agrees, "{class}: {answer}, but works is {works}\n{story}");
        }
    }
    assert_summary_agrees(job, supported);
}

/// For a build without CUDA, where the plugin is not there to ask.
fn assert_command_agrees(job: &Job) {
    let report = job.command(&["--json"]);
    assert!(
        report.status == 1 && report.json()["pml"] == "ob1",
        "{report}"
    );
    let transfers = Transfers::on(job);
    for class in Class::iter() {
        let works = Answer::from(transfers.work(class));
        assert_eq!(transfers.operations[&class], works, "{class}\n{transfers}");
    }
}

/// Each series has its own way to the modex, which only the summary takes.
fn assert_summary_agrees(mut job: Job, supported: bool) {
    job.set("OMPI_MCA_mpi_display_cuda_support", "1");
    let output = job.mpirun(job.compile(WORLD, &[]), &[]).expect_success();
    let answers = output.stdout.matches(&format!(": {supported}\n")).count();
    assert_eq!(answers, 2, "{output}");
    assert!(
        messages(&output) == 1 && output.stderr.contains("    2 ranks: 0-1\n"),
        "{output}"
    );
}

/// The job prints the same with and without the plugin, down to Open MPI's log of PML selection.
fn assert_unchanged(build: &str, settings: &str, pml: &str) {
    let [with, without] = ["", "+no-plugin"].map(|plugin| {
        let job = job(build, &format!("{settings} {plugin} pml_base_verbose=10"));
        together(&job, "context init reduce-host finalize").expect_success()
    });
    let selected = format!("select: component {pml} selected");
    assert_eq!(without.stderr.matches(&selected).count(), 2, "{without}");
    assert_eq!(lines(&with), lines(&without), "{with}{without}");
}

/// Without what differs from run to run: process numbers, times, and the order among the ranks.
fn lines(output: &Output) -> [Vec<String>; 2] {
    let stamp = Regex::new(r"\[[^\] ]+:\d+ *(:\d+)?\]|\[\d+\.\d+\]|\[\[\d+,").unwrap();
    [&output.stdout, &output.stderr].map(|text| {
        let text = stamp.replace_all(text, "");
        let mut lines: Vec<String> = text.lines().map(String::from).collect();
        lines.sort_unstable();
        lines
    })
}

//! The scripts for sites in `docs/examples`, on real jobs, with stand-ins for Slurm's commands.

use super::{BLIND_UCX, WORKING, example, needs};
use support::{CONDA_4, Job, Output, root, write_script};

/// MPI works, and the verdict is an unknown that no measurement settles.
const CANNOT_TELL: &str = "opal_cuda_support=1 btl=self,tcp btl_tcp_progress_thread=1";

const SRUN_WITH_PMI: &str = r#"exec mpirun --allow-run-as-root --oversubscribe -n 2 "$@""#;
/// A task for each word of `NODES`, which is a setting of that node. The highest status is srun's.
const SRUN_WITHOUT_PMI: &str = r#"
highest=0
for node in $NODES; do
    env SLURM_STEP_NUM_TASKS=2 "$node" "$@"
    ((highest = $? > highest ? $? : highest))
done
exit $highest"#;

/// Runs a shell command, with a script on `PATH` for each name and body in `commands`.
fn run(job: &Job, commands: &[(&str, &str)], script: &str) -> Output {
    for (name, body) in commands {
        write_script(&job.home().join(name), body);
    }
    job.shell(&format!("PATH=$PWD:$PATH; {script}"))
}

fn check_preflight(job: &Job, srun: &str, starts: bool) -> Output {
    let script = format!("{} echo 'it  ran'", example("preflight.sbatch"));
    let output = run(job, &[("srun", srun)], &script);
    let expected = if starts { (0, 2) } else { (1, 0) };
    let tasks = output.stdout.matches("it  ran").count();
    assert_eq!((output.status, tasks), expected, "{output}");
    output
}

#[test]
fn the_preflight_stops_the_job_on_no_and_says_why() {
    for (settings, starts, report) in [
        (WORKING, true, "YES  CUDA device buffers work"),
        (BLIND_UCX, false, "ucx-tls-excludes-cuda"),
        (CANNOT_TELL, true, "UNKNOWN"),
    ] {
        let Some(job) = Job::new(CONDA_4, settings) else {
            return;
        };
        let output = check_preflight(&job, SRUN_WITH_PMI, starts);
        assert!(output.stdout.contains(report), "{output}");
    }
}

#[test]
fn a_node_that_cannot_tell_does_not_hide_a_no_from_the_preflight() {
    for (other_node, starts) in [(1, true), (0, false)] {
        let nodes = format!("OMPI_MCA_btl=no_such_btl OMPI_MCA_opal_cuda_support={other_node}");
        let Some(job) = Job::new(CONDA_4, &format!("NODES='{nodes}'")) else {
            return;
        };
        check_preflight(&job, SRUN_WITHOUT_PMI, starts);
    }
}

/// Each is a node's settings, and the codes for which a health check takes it out of service.
const NODES: [(&str, Option<&str>); 7] = [
    (WORKING, None),
    ("opal_cuda_support=0", None),
    (BLIND_UCX, None),
    (CANNOT_TELL, None),
    ("opal_cuda_support=1 CUDA_VISIBLE_DEVICES=", None),
    ("opal_cuda_support=0 +gpu-without-driver", Some("no-driver")),
    ("opal_cuda_support=0 +zero-devices", Some("no-device")),
];

fn slurm_health_check(job: &Job, resources: &str) -> String {
    let sinfo = format!("[[ $* == *--nodes=n1* ]] && echo '{resources}'");
    let commands = [("sinfo", &*sinfo), ("scontrol", r#"printf '%s\n' "$@""#)];
    let script = format!("SLURMD_NODENAME=n1 {}", example("slurm-health-check"));
    run(job, &commands, &script).expect_success().stdout
}

#[test]
fn the_slurm_health_check_drains_only_for_a_fault_of_the_node_and_names_it() {
    for (settings, fault) in NODES {
        let Some(mut job) = Job::new(CONDA_4, settings) else {
            continue;
        };
        // slurmd gives its health check none.
        job.unset("HOME");
        let drain =
            |code| format!("update\nNodeName=n1\nState=DRAIN\nReason=ompi-cuda-info: {code}\n");
        let expected = fault.map(drain).unwrap_or_default();
        assert_eq!(
            slurm_health_check(&job, "gpu:a100:4"),
            expected,
            "{settings}"
        );
    }
}

#[test]
fn the_slurm_health_check_leaves_a_node_that_should_have_no_gpu() {
    if let Some(job) = Job::new(CONDA_4, "+no-driver") {
        assert_eq!(slurm_health_check(&job, "(null)"), "");
    }
}

/// NHC is in no package registry, so two shell functions stand in for it.
#[test]
fn the_nhc_check_fails_only_for_a_fault_of_the_node_and_names_it() {
    let nhc = r#"die() { echo "$*"; }; log() { :; }"#;
    let script = format!(
        "{nhc}; source {}; check_ompi_cuda /opt/openmpi/bin",
        example("ompi_cuda.nhc")
    );
    for (settings, fault) in NODES {
        let Some(job) = Job::new(CONDA_4, settings) else {
            continue;
        };
        let output = job.shell(&script);
        let failure = |code| (1, format!("1 check_ompi_cuda: {code}\n"));
        let expected = fault.map(failure).unwrap_or_default();
        assert_eq!((output.status, output.stdout.clone()), expected, "{output}");
    }
}

#[test]
fn the_textfile_script_leaves_one_readable_file_and_never_a_stale_yes() {
    let Some(job) = needs("promtool").and_then(|()| Job::new(CONDA_4, WORKING)) else {
        return;
    };
    let update = format!("{} 'text files'", example("prometheus-textfile"));
    let show = "stat -c '%a %n' text*/*; promtool check metrics <text*/*; grep '^ompi_cuda_support ' text*/*";
    job.shell("mkdir 'text files'").expect_success();
    for cuda in [1, 0] {
        let script = format!("set -e; OMPI_MCA_opal_cuda_support={cuda} {update}; {show}");
        assert_eq!(
            job.shell(&script).expect_success().stdout,
            format!("644 text files/ompi_cuda.prom\nompi_cuda_support {cuda}\n")
        );
    }
    let crash = [("ompi-cuda-info", "kill -KILL $$")];
    let output = run(&job, &crash, &format!("{update} || ls -A text*"));
    assert_eq!(output.expect_success().stdout, "");
    assert!(!job.home().join("text files/ompi_cuda.prom").exists());
}

#[test]
fn the_entry_point_stops_a_container_on_no_and_otherwise_only_runs_its_command() {
    let entry_point = example("container-entrypoint");
    let script = format!("echo input | {entry_point} sh -c 'cat; echo \"$0\"; exit 7' 'a  b'");
    for (settings, starts) in [(WORKING, true), (CANNOT_TELL, true), (BLIND_UCX, false)] {
        let Some(job) = Job::new(CONDA_4, settings) else {
            return;
        };
        let output = job.shell(&script);
        let expected = if starts {
            (7, "input\na  b\n")
        } else {
            (1, "")
        };
        assert_eq!((output.status, &*output.stdout), expected, "{output}");
        assert_eq!(output.stderr.is_empty(), starts, "{output}");
        assert!(
            starts || output.stderr.contains("ucx-tls-excludes-cuda"),
            "{output}"
        );
    }
}

#[test]
fn the_entry_point_leaves_the_check_to_the_plugin_where_each_rank_is_a_container() {
    let entry_point = root().join("docs/examples/container-entrypoint");
    for (settings, starts) in [(WORKING, true), (BLIND_UCX, false)] {
        let Some(job) = Job::new(CONDA_4, settings) else {
            return;
        };
        let probe = job.compile("tests/programs/probe.c", &[]);
        let output = job.mpirun(&entry_point, &[probe.to_str().unwrap(), "--info-only"]);
        assert_eq!(output.status == 0, starts, "{output}");
        assert_eq!(output.stdout.contains("info.support="), starts, "{output}");
        assert!(
            starts || output.stderr.contains("ucx-tls-excludes-cuda"),
            "{output}"
        );
    }
}

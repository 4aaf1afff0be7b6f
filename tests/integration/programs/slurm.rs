//! The two Slurm scripts of `docs/examples`, on real jobs, with stand-ins for Slurm's commands.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::{BLIND_UCX, WORKING};
use support::{CONDA_4, Job, Output, root};

/// MPI works, and the verdict on reductions is unknown.
const CANNOT_TELL: &str = "opal_cuda_support=1 coll_tuned_priority=78";

const SRUN_WITH_PMI: &str = r#"exec mpirun --allow-run-as-root --oversubscribe -n 2 "$@""#;
/// A task for each word of `NODES`, which is a setting of that node. The highest status is srun's.
const SRUN_WITHOUT_PMI: &str = r#"
highest=0
for node in $NODES; do
    env SLURM_STEP_NUM_TASKS=2 "$node" "$@"
    ((highest = $? > highest ? $? : highest))
done
exit $highest"#;

/// Runs an example, with a script on `PATH` for each name and body in `commands`.
fn run(job: &Job, commands: &[(&str, &str)], example: &str, arguments: &str) -> Output {
    for (name, body) in commands {
        let path = job.home().join(name);
        fs::write(&path, format!("#!/bin/bash\n{body}\n")).unwrap();
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
    let example = root().join("docs/examples").join(example);
    let example = shlex::try_quote(example.to_str().unwrap()).unwrap();
    job.shell(&format!("PATH=$HOME:$PATH {example} {arguments}"))
}

fn check_preflight(job: &Job, srun: &str, starts: bool) -> Output {
    let output = run(job, &[("srun", srun)], "preflight.sbatch", "echo 'it  ran'");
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

#[test]
fn the_health_check_drains_a_gpu_node_on_no_and_leaves_any_other() {
    let drain =
        "update\nNodeName=n1\nState=DRAIN\nReason=CUDA-aware MPI is broken; run ompi-cuda-info\n";
    for (settings, gres, status, expected) in [
        (WORKING, "gpu:a100:4", 0, ""),
        (BLIND_UCX, "gpu:a100:4", 1, drain),
        (CANNOT_TELL, "gpu:a100:4", 2, ""),
        ("+no-driver", "(null)", 1, ""),
    ] {
        let Some(job) = Job::new(CONDA_4, &format!("{settings} SLURMD_NODENAME=n1")) else {
            return;
        };
        assert_eq!(job.command(&[]).status, status, "{settings}");
        let sinfo = format!("[[ $* == *--nodes=n1* ]] && echo '{gres}'");
        let commands = [("sinfo", &*sinfo), ("scontrol", r#"printf '%s\n' "$@""#)];
        let output = run(&job, &commands, "slurm-health-check", "").expect_success();
        assert_eq!(output.stdout, expected, "{output}");
    }
}

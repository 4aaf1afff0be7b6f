//! The summary of a job of 64 real ranks, some of them odd.

use crate::job;
use std::time::Duration;
use support::hosts::{SUMMARY, WORLD, assert_said_once};
use support::{CONDA_4, CONDA_5, Output};

/// Becomes the rank's program, having taken its GPU or its plugin away.
const MAKE_ODD: &str = r#"
    case $OMPI_COMM_WORLD_RANK in
    17 | 4[0-3]) export CUDA_VISIBLE_DEVICES= ;;
    0 | 63) export OMPI_MCA_hook=^cuda_aware ;;
    esac
    exec "$0""#;

fn run(build: &str, settings: &str) -> Output {
    let common = "opal_cuda_support=1 pml=ob1 btl=self,tcp osc=^ucx mpi_display_cuda_support=1";
    let mut job = job(build, &format!("{common} --ranks=64 {settings}"));
    job.set_deadline(Duration::from_secs(600));
    let world = job.compile(WORLD, &[]);
    let output = job.mpirun("bash", &["-c", MAKE_ODD, world.to_str().unwrap()]);
    let groups = [
        SUMMARY,
        "    57 ranks: 1-16,18-39,44-62\n",
        "[no-device]\n    5 ranks: 17,40-43\n",
        "  unknown (no word from the plugin)\n    2 ranks: 0,63\n",
    ];
    assert_said_once(&output, &groups);
    output
}

#[test]
fn one_summary_names_the_odd_ranks() {
    for build in [CONDA_4, CONDA_5] {
        let output = run(build, "").expect_success();
        let answers = [": true\n", ": false\n", ": absent\n"];
        let counts = answers.map(|answer| output.stdout.matches(answer).count());
        assert_eq!(counts, [57, 5, 2], "{output}");
        assert_said_once(&output, &["ompi-cuda-aware: "]);
    }
}

#[test]
fn the_first_odd_rank_stops_the_job() {
    for build in [CONDA_4, CONDA_5] {
        let output = run(build, "mpi_require_cuda_support=1");
        assert!(output.status != 0 && output.stdout.is_empty(), "{output}");
        assert_said_once(&output, &["stopping the job", "(rank 17 on "]);
    }
}

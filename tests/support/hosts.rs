//! Checks on what `tests/programs/world.c` and the plugin print in a job of several hosts.

use crate::{CONDA_4, CONDA_5, Cluster, Output};

pub const WORLD: &str = "tests/programs/world.c";
pub const SUMMARY: &str = "do device buffers work in this job?";

/// Over TCP alone, so that the verdict reads the same on every release.
pub const COMMON: &str = "opal_cuda_support=1 pml=ob1 btl=self,tcp --ranks=1";

pub fn clusters(settings: &str, hosts: &[&str]) -> impl Iterator<Item = Cluster> {
    let common = format!("{COMMON} {settings}");
    [CONDA_4, CONDA_5]
        .into_iter()
        .filter_map(move |build| Cluster::new(build, &common, hosts))
}

/// The lines of `tests/programs/world.c`, in order.
pub fn roll_call(output: &Output) -> Vec<&str> {
    let mut lines: Vec<_> = output.stdout.lines().collect();
    lines.sort_unstable();
    lines
}

#[track_caller]
pub fn assert_said_once(output: &Output, words: &[&str]) {
    for words in words {
        assert_eq!(output.stderr.matches(words).count(), 1, "{words}\n{output}");
    }
}

/// A job whose first and last host lack the plugin, and whose third lacks a GPU.
pub fn assert_one_summary_names_the_odd_hosts(build: &str, settings: &str) -> Option<()> {
    let common = format!("{COMMON} mpi_display_cuda_support=1 {settings}");
    let hosts = ["+no-plugin", "", "+no-driver --ranks=2", "", "+no-plugin"];
    let output = Cluster::new(build, &common, &hosts)?
        .mpirun(WORLD)
        .expect_success();
    let answers = [
        "parent 0 on node1: absent",
        "parent 1 on node2: true",
        "parent 2 on node3: false",
        "parent 3 on node3: false",
        "parent 4 on node4: true",
        "parent 5 on node5: absent",
    ];
    assert_eq!(roll_call(&output), answers, "{output}");
    let said = [
        "ompi-cuda-aware: ",
        SUMMARY,
        "]\n    2 ranks: 1,4\n    2 hosts: node[2,4]\n",
        "  unknown (no word from the plugin)\n    2 ranks: 0,5\n    2 hosts: node[1,5]\n",
        "no-device]\n    2 ranks: 2-3\n    1 host: node3\n",
    ];
    assert_said_once(&output, &said);
    Some(())
}

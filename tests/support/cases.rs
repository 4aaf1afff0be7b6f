//! Runs `tests/programs/fallback`, whose `main.c` describes the cases and their options.

use crate::{Cluster, Job, Output};

pub const CASES: &str = "tests/programs/fallback";
pub const STAGE: &str = "mpi_cuda_fallback=stage";

/// Settings under which each kind of PML carries the messages.
pub const OB1: &str = "pml=ob1 osc=^ucx";
pub const BLIND_UCX: &str = "+ucx UCX_TLS=sm,self,tcp";
pub const OFI: &str = "pml=cm mtl=ofi 'mtl_ofi_provider_include=tcp;ofi_rxm' osc=^ucx";

/// Leaves out the cases that ask more than MPI promises, for jobs in which the fallback leaves
/// messages to a working CUDA path. There ob1 overruns a truncated receive, UCX may fill a
/// freed receive after a later one, and a thread that waits needs a context.
pub const ON_A_NATIVE_PATH: &str =
    "^p2p/truncation ^p2p/freed_receive ^threads/finished_by_another";

/// Under cm/ofi two cases go wrong on host memory: `MPI_Mrecv` delivers nothing unless the type is
/// contiguous (5.0.10 `mtl_ofi.h`), and a restarted `MPI_Bsend` sends its old data. These are the
/// variants of them that work.
pub const CONTIGUOUS_UNDER_OFI: &str = "--variant dense p2p/matched_probe";
pub const UNRESTARTED_UNDER_OFI: &str = "--variant blocking p2p/bsend";
pub const THE_REST_UNDER_OFI: &str = "^p2p/matched_probe ^p2p/bsend";

/// Runs the cases under `mpirun`, and returns whatever came of it. `tool` is put before the program.
#[track_caller]
pub fn attempt(job: &Job, tool: &str, arguments: &str) -> Output {
    let program = job.compile(CASES, &[]);
    let mut words = shlex::split(tool).unwrap();
    words.push(program.to_str().unwrap().into());
    words.extend(shlex::split(arguments).unwrap());
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    job.mpirun(words[0], &words[1..])
}

/// Runs the cases, all of which must pass.
#[track_caller]
pub fn pass(job: &Job, arguments: &str) -> Output {
    expect_passed(attempt(job, "", arguments))
}

/// As [`pass`], on two hosts.
#[track_caller]
pub fn pass_across_hosts(build: &str, settings: &str, hosts: [&str; 2], arguments: &str) {
    if let Some(cluster) = Cluster::new(build, settings, &hosts) {
        expect_passed(cluster.mpirun_with(CASES, arguments));
    }
}

/// Cases ran, none failed, and neither the plugin nor the fallback had anything to say.
#[track_caller]
pub fn expect_passed(output: Output) -> Output {
    let output = output.expect_success();
    let mut said = output.stderr.lines();
    // Only the cases that make the driver fail may cause a message.
    let is_expected =
        |line: &str| output.stdout.contains("ok failure/") && line.contains("cannot stage");
    assert!(
        !said.any(|line| line.contains("ompi-cuda-aware") && !is_expected(line)),
        "{output}"
    );
    assert!(
        figure(&output, "runs") > 0.0 && figure(&output, "failed") == 0.0,
        "{output}"
    );
    output
}

/// What follows `name=` on the last line that begins so.
#[track_caller]
pub fn text<'a>(output: &'a Output, name: &str) -> &'a str {
    let mut lines = output.stdout.lines().rev();
    lines
        .find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
        .unwrap_or_else(|| panic!("no {name} in {output}"))
}

#[track_caller]
pub fn figure(output: &Output, name: &str) -> f64 {
    text(output, name).parse().unwrap()
}

/// Makes ten staged calls for each of `repeats`. A leak of one byte in each call would show in a
/// million, and one of the least that `malloc` gives in a few thousand.
#[track_caller]
pub fn assert_memory_does_not_grow(job: &Job, repeats: u32) {
    let output = pass(job, &format!("measure/growth --repeats {repeats}"));
    for (name, limit) in [
        ("growth.heap_bytes", 64 << 10),
        ("growth.mapped_bytes", 1 << 20),
        ("growth.resident_bytes", 1 << 20),
    ] {
        assert!(figure(&output, name) <= limit.into(), "{name}\n{output}");
    }
}

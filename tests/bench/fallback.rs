//! What the fallback costs, against the targets in `docs/fallback.md`. Each figure is for one send
//! and one receive. Driver calls are counted on the simulated driver; times are taken only on a GPU.
//!
//! Usage: `cargo bench --bench fallback`

use std::fs;
use std::time::Duration;

use support::cases::{OB1, STAGE, attempt, expect_passed, figure, pass};
use support::{CONDA_4, CONDA_5, Job, has_real_gpu};

fn main() {
    for build in [CONDA_4, CONDA_5] {
        let job = |settings: &str| {
            let mut job = Job::new(build, &format!("{OB1} mpi_yield_when_idle=0 {settings}"))?;
            job.set_deadline(Duration::from_secs(900));
            Some(job)
        };
        let staged = format!("{STAGE} opal_cuda_support=0");
        let jobs = (
            job(&staged),
            job("+no-plugin opal_cuda_support=1"),
            job(&format!("{staged} --ranks=1")),
            job("+no-plugin opal_cuda_support=0 --ranks=1"),
        );
        let (Some(staged), Some(native), Some(alone), Some(bare)) = jobs else {
            continue;
        };
        println!("{build}");
        if has_real_gpu() {
            times(&staged, &native);
        } else {
            driver_calls(&staged, &native);
            instructions(&alone, &bare);
        }
    }
}

fn driver_calls(staged: &Job, native: &Job) {
    for (case, what) in [
        ("host_message", "a host message"),
        ("contiguous", "64 KiB, contiguous"),
        ("vector", "a vector of 16,384 blocks"),
        ("halo_face", "a subarray of 16,384 blocks"),
    ] {
        println!("  {what}");
        for (job, who) in [(staged, "staged"), (native, "Open MPI's CUDA support")] {
            let output = pass(job, &format!("measure/{case} --repeats 10"));
            let [all, queries, copies, pins] = ["all", "query", "copy", "pin"]
                .map(|group| figure(&output, &format!("{case}.{group}")));
            println!(
                "    {who}: {all} driver calls, of them {queries} queries, {copies} copies, {pins} pinned allocations"
            );
        }
    }
}

/// On one rank, so that nobody spins for a peer.
fn instructions(staged: &Job, bare: &Job) {
    let ours = |library: &str| library.contains("cuda_aware");
    let not_driver = |library: &str| !library.contains("libcuda");
    let with = Profile::of(staged, "host_message");
    let added =
        with.per_round(not_driver) - Profile::of(bare, "host_message").per_round(not_driver);
    println!(
        "  instructions for a host message: {:.0} ours (target: 300); {added:.0} more in all, outside the driver",
        with.per_round(ours)
    );
    for case in ["contiguous", "vector", "halo_face"] {
        let profile = Profile::of(staged, case);
        println!(
            "  instructions for {case}: {:.0} ours",
            profile.per_round(ours)
        );
    }
}

/// Callgrind's output for the measured rounds of one case.
struct Profile(String);

impl Profile {
    const ROUNDS: u32 = 100;

    fn of(job: &Job, case: &str) -> Self {
        let callgrind = "valgrind --quiet --tool=callgrind --toggle-collect=measured_rounds \
            --compress-strings=no --compress-pos=no --callgrind-out-file=counts";
        let arguments = format!("measure/{case} --repeats {}", Self::ROUNDS);
        expect_passed(attempt(job, callgrind, &arguments));
        Self(fs::read_to_string(job.home().join("counts")).unwrap())
    }

    /// The instructions that ran within the chosen libraries.
    fn per_round(&self, is_chosen: impl Fn(&str) -> bool) -> f64 {
        let (mut counting, mut total) = (false, 0.0);
        let mut lines = self.0.lines();
        while let Some(line) = lines.next() {
            if let Some(library) = line.strip_prefix("ob=") {
                counting = is_chosen(library.rsplit('/').next().unwrap());
            } else if line.starts_with("calls=") {
                // The callee's cost follows, and is listed again under its own library.
                lines.next();
            } else if counting && line.starts_with(|first: char| first.is_ascii_digit()) {
                total += line
                    .split(' ')
                    .nth(1)
                    .map_or(0.0, |cost| cost.parse().unwrap());
            }
        }
        total / f64::from(Self::ROUNDS)
    }
}

fn times(staged: &Job, native: &Job) {
    let best = |job, case: &str, repeats: u32| {
        let runs = (0..3).map(|_| pass(job, &format!("measure/{case} --repeats {repeats}")));
        runs.map(|output| figure(&output, &format!("{case}.seconds")))
            .fold(f64::INFINITY, f64::min)
    };
    println!(
        "  4 MiB: {:.2} times as fast as copies by hand (target: 2)",
        best(staged, "large_by_hand", 50) / best(staged, "large", 50)
    );
    println!(
        "  a halo face: {:.1} times as fast as Open MPI's CUDA support (target: 10)",
        best(native, "halo_face", 3) / best(staged, "halo_face", 50)
    );
}

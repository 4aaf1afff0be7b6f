//! What the plugin costs: each job runs with and without it, in turns. `docs/cost.md` has the figures.
//!
//! Usage: `cargo bench --bench cost [-- SECTION...]`

mod pair;

use std::hint::black_box;
use std::time::Instant;

use pair::{Pair, median, value};
use verdict::render::Summary;

type Section = fn(&Pair);

const SECTIONS: [(&str, Section); 6] = [
    ("instructions", instructions),
    ("latency", latency),
    ("init", init),
    ("calls", calls),
    ("ask", ask),
    ("command", command),
];

fn main() {
    let named: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let wanted = |section: &str| named.is_empty() || named.iter().any(|name| name == section);
    let setups = std::env::var("SETUPS").unwrap_or_default();
    for build in [support::CONDA_4, support::CONDA_5] {
        for pml in ["pml=ob1", "+ucx"] {
            if !format!("{build} {pml}").contains(&setups) {
                continue;
            }
            let Some(pair) = Pair::new(build, &format!("opal_cuda_support=1 {pml}")) else {
                continue;
            };
            println!("{build} {pml}");
            SECTIONS
                .iter()
                .filter(|(name, _)| wanted(name))
                .for_each(|(_, section)| section(&pair));
        }
    }
    if wanted("summary") {
        summary();
    }
}

fn instructions(pair: &Pair) {
    let [with, without] = pair.instructions(&["counted_messages"], "self", 1);
    println!("  instructions in 1,000 messages: {with} with, {without} without");
    // The last two are left out. UCX spins for a fixed time in one. In the other, libfabric searches
    // /proc/kallsyms, at a cost that moves by millions with the address of its buffer.
    let functions = ["PMPI_Init", "ucm_bistro_apply_patch_atomic", "vrb_init"];
    let [with, without] = pair.instructions(&functions, "init", 5);
    println!(
        "  instructions in MPI_Init: {:+.2} million on {:.0} million",
        (with - without) / 1e6,
        without / 1e6
    );
    println!("  installed library: {} kB", pair.library_size() / 1000);
}

fn latency(pair: &Pair) {
    let runs = pair.alternate(15, |job| {
        job.mpirun(&pair.program, &["pingpong"]).expect_success()
    });
    for (name, what) in [("small", "8 B"), ("large", "1 MiB")] {
        let [with, without] = runs
            .each_ref()
            .map(|runs| median(runs.iter().map(|run| value(run, name))));
        println!(
            "  round trip of {what}: {:.3} times {:.2} us",
            with / without,
            without / 1e3
        );
    }
}

fn init(pair: &Pair) {
    let [with, without] = pair.alternate(101, |job| pair.one_rank(job, &[], "init"));
    for (name, what, unit) in [
        ("init_wall", "ms elapsed", 1e6),
        ("init_busy", "ms of CPU", 1e6),
        ("resident_kb", "kB resident", 1.0),
    ] {
        let added = median(
            with.iter()
                .zip(&without)
                .map(|(with, without)| value(with, name) - value(without, name)),
        );
        println!(
            "  MPI_Init, {what}: {:+.2} on {:.1}",
            added / unit,
            median(without.iter().map(|run| value(run, name))) / unit
        );
    }
}

/// What would load a shared file system or the launcher, as counts of system calls.
fn calls(pair: &Pair) {
    let traces = pair.alternate(1, |job| {
        pair.one_rank(job, &["strace", "-f", "-o", "trace"], "init");
        std::fs::read_to_string(job.home().join("trace")).unwrap()
    });
    for (what, marks) in [
        (
            "processes and threads",
            &[" clone", " fork(", " vfork(", " execve("][..],
        ),
        ("directory scans", &["O_DIRECTORY"]),
        ("files written", &["O_WRONLY", "O_RDWR", " mkdir"]),
        ("messages to PMIx", &[" writev(", " sendto(", " sendmsg("]),
    ] {
        let [with, without] = traces.each_ref().map(|trace| {
            trace[0]
                .lines()
                .filter(|line| !line.contains(" resumed>"))
                .filter(|line| marks.iter().any(|mark| line.contains(mark)))
                .count()
        });
        println!("  {what}: {with} with, {without} without");
    }
}

fn ask(pair: &Pair) {
    let job = &pair.with;
    let inside = pair.one_rank(job, &[], "ask");
    for (name, what) in [
        ("mpix", "MPIX_Query_cuda_support"),
        ("header", "the header"),
        ("header_function", "the header, for a long function name"),
        ("info", "the info key"),
        ("mpi_t", "MPI_T_cvar_read"),
        ("mpi_t_open", "MPI_T_init_thread"),
    ] {
        println!("  {what}: {:.1} ns", value(&inside, name));
    }
    let without = pair.one_rank(&pair.without, &[], "ask-thread");
    println!(
        "  the header with no plugin: {:.1} ns before MPI_Init, {:.1} ns on a second thread",
        value(&without, "header_early"),
        value(&without, "header_thread")
    );
}

fn command(pair: &Pair) {
    let job = &pair.without;
    // Timed inside the sandbox, whose own set-up would flatter the ratio.
    let empty = format!(
        "mpirun --allow-run-as-root --oversubscribe -n 2 {} empty",
        pair.program.display()
    );
    let script = format!(
        "for round in $(seq 7); do for job in 'empty={empty}' command=ompi-cuda-info 'verify=ompi-cuda-info verify' 'ompi_info=ompi_info --parsable --all'; do
           start=$(date +%s%N); ${{job#*=}} >/dev/null || exit; echo ${{job%%=*}}=$(($(date +%s%N) - start)); done; done"
    );
    let times = job.shell(&script).expect_success();
    let [empty, command, verify, ompi_info] =
        ["empty", "command", "verify", "ompi_info"].map(|name| median(pair::values(&times, name)));
    println!(
        "  beside an empty two-rank job of {:.0} ms: ompi-cuda-info {:.2} times, verify {:.2} times, ompi_info {:.2} times",
        empty / 1e6,
        command / empty,
        verify / empty,
        ompi_info / empty
    );
}

/// Eight ranks a host, and one host in a thousand without a driver.
fn summary() {
    for ranks in [10_000, 100_000, 1_000_000] {
        let hosts: Vec<String> = (0..ranks / 8).map(|host| format!("gpu{host:06}")).collect();
        let start = Instant::now();
        let mut summary = Summary::default();
        for rank in 0..ranks {
            let host = rank as usize / 8;
            summary.add(
                rank,
                &hosts[host],
                if host % 1000 == 617 {
                    "no [no-driver]"
                } else {
                    "yes via ucx/cuda_copy,cuda_ipc"
                },
            );
        }
        let lines = black_box(summary.to_string()).lines().count();
        println!(
            "summary of {ranks} ranks: {:.0} ns a rank, {lines} lines",
            start.elapsed().as_nanos() as f64 / f64::from(ranks)
        );
    }
}

//! What `tests/scripts/bundle` runs beside the matrix. The usual tests of the fallback mostly use the
//! distribution's Open MPI or the simulated driver's knobs; these need neither.

use std::fs;

use support::cases::{
    BLIND_UCX, CASES, CONTIGUOUS_UNDER_OFI, OB1, OFI, ON_A_NATIVE_PATH, STAGE, THE_REST_UNDER_OFI,
    assert_memory_does_not_grow, pass,
};
use support::{CONDA_4, CONDA_5, Job, Settings, root, simulated};

const OFF: &str = "opal_cuda_support=0";
const ON: &str = "opal_cuda_support=1";

/// A job that is left out would count as a proof.
fn job(build: &str, settings: &[&str]) -> Job {
    Job::new(build, &settings.join(" ")).expect("this machine cannot run the job")
}

/// Fills the cache with every program and driver that the bundle may ask for.
#[test]
#[ignore = "for tests/scripts/bundle"]
fn compile_everything() {
    for build in [CONDA_4, CONDA_5] {
        for source in ["tests/programs/probe.c", CASES] {
            job(build, &[]).compile(source, &[]);
        }
    }
    for table in fs::read_dir(root().join("tests/matrix")).unwrap() {
        let rows = fs::read_to_string(table.unwrap().path()).unwrap();
        let rows = rows.lines().filter(|row| !row.starts_with('#'));
        let words = rows.flat_map(str::split_whitespace);
        for knob in words.filter(|word| word.starts_with('+')) {
            Settings::parse(knob).driver.as_deref().map(simulated);
        }
    }
}

mod proofs {
    use super::*;

    /// Each line is a test: the build, its settings, and the arguments of the cases.
    macro_rules! proofs {
        ($($test:ident: $build:expr, $settings:expr, $arguments:expr;)*) => {$(
            #[test]
            #[ignore = "for tests/scripts/bundle"]
            fn $test() {
                pass(&job($build, &[STAGE, &$settings.join(" ")]), &$arguments.join(" "));
            }
        )*};
    }

    proofs! {
        cuda_off_4: CONDA_4, [OB1, OFF, "--ranks=3"], ["--sample 3"];
        cuda_off_5: CONDA_5, [OB1, OFF, "--ranks=3"], ["--sample 6"];
        cuda_on_4: CONDA_4, [OB1, ON], ["--sample 6", ON_A_NATIVE_PATH];
        cuda_on_5: CONDA_5, [OB1, ON], ["--sample 6", ON_A_NATIVE_PATH];
        one_rank: CONDA_4, [OB1, OFF, "--ranks=1"], ["--sample 4"];
        five_ranks: CONDA_4, [OB1, OFF, "--ranks=5"], ["--sample 20"];
        ucx_4: CONDA_4, ["+ucx", ON], ["--sample 8", ON_A_NATIVE_PATH];
        ucx_5: CONDA_5, ["+ucx", ON], ["--sample 8", ON_A_NATIVE_PATH];
        blind_ucx: CONDA_5, [BLIND_UCX, ON], ["--sample 8"];
        ofi: CONDA_5, [OFI, ON], ["--sample 8", THE_REST_UNDER_OFI];
        ofi_contiguous: CONDA_5, [OFI, ON], [CONTIGUOUS_UNDER_OFI];
        memory_pool: CONDA_4, [OB1, OFF], ["--sample 12 --memory pool"];
        memory_vmm: CONDA_4, [OB1, OFF], ["--sample 12 --memory vmm"];
        memory_managed: CONDA_4, [OB1, OFF], ["--sample 12 --memory managed"];
        context_after: CONDA_4, [OB1, OFF], ["--sample 20 --context after"];
        context_created: CONDA_4, [OB1, OFF], ["--sample 20 --context created"];
        context_none: CONDA_4, [OB1, OFF], ["--sample 20 --context none --memory pool"];
        // A real GPU is slow to reset, which happens after each case.
        context_reset: CONDA_4, [OB1, OFF], ["--sample 20 --context reset reduce"];
        threads: CONDA_5, [OB1, OFF], ["--start multiple threads"];
        sessions: CONDA_5, [OB1, OFF], ["--sample 20 --start session"];
        spawn: CONDA_4, [OB1, OFF, "--ranks=1"], ["--sample 20 --start spawn"];
        random_datatypes: CONDA_4, [OB1, OFF], ["random --seeds 300"];
        long_truncation: CONDA_4, [OB1, OFF], ["staged/long_truncation p2p/sendrecv"];
        nothing_pinned: CONDA_4, [OB1, OFF, "mpi_cuda_fallback_max_pinned=0"], ["--sample 20"];
    }

    #[test]
    #[ignore = "for tests/scripts/bundle"]
    fn memory_does_not_grow() {
        assert_memory_does_not_grow(&job(CONDA_4, &[STAGE, OB1, OFF, "--ranks=1"]), 4000);
    }
}

/// Prints the tables of `verify --bandwidth`.
#[test]
#[ignore = "for tests/scripts/bundle"]
fn bandwidth() {
    for build in [CONDA_4, CONDA_5] {
        for (pml, settings) in [("ob1", OB1), ("ucx", "+ucx")] {
            let job = job(build, &[settings, ON, "+no-plugin mpi_yield_when_idle=0"]);
            let output = job.command(&["verify", "--only", "MPI_Send", "--bandwidth"]);
            let sections = output.stdout.split("\n\n");
            let is_table = |text: &&str| text.contains("latency") || text.contains("halo face");
            let tables: Vec<_> = sections.filter(is_table).collect();
            assert!(tables.len() == 2, "{output}");
            let verdict = output.stdout.lines().next().unwrap();
            println!("\n{build}, pml/{pml}: {verdict}\n{}", tables.join("\n"));
        }
    }
}

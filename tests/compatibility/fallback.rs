//! The fallback on every build that can be had.

use std::fs;
use std::time::Duration;

use support::cases::{
    self, BLIND_UCX, CONTIGUOUS_UNDER_OFI, OB1, OFI, ON_A_NATIVE_PATH, STAGE, THE_REST_UNDER_OFI,
    UNRESTARTED_UNDER_OFI, expect_passed, pass, pass_across_hosts,
};
use support::{CONDA_4, CONDA_5, DEBIAN, Job};

use crate::fetch;

const OFF: &str = "opal_cuda_support=0";
const ON: &str = "opal_cuda_support=1";

fn job(build: &str, settings: &str) -> Job {
    let mut job = crate::job(build, &format!("{STAGE} {settings}"));
    job.set_deadline(Duration::from_secs(900));
    job
}

/// The cases that Open MPI itself fails under these settings.
fn left_out(build: &str, settings: &str) -> String {
    let has = |words| settings.contains(words);
    let ucx_has_cuda = !has(BLIND_UCX) && (build != DEBIAN || has("+cuda-ucx"));
    let is_native = (has(ON) && !has(BLIND_UCX)) || (has("+ucx") && ucx_has_cuda);
    let reasons = [
        (is_native, ON_A_NATIVE_PATH),
        (has(OFI), THE_REST_UNDER_OFI),
        // On host buffers there, a truncated receive hangs, and a persistent request ignores the
        // lower bound of a contiguous type (4.1.4 mtl_base_datatype.h).
        (
            has(OFI) && build == DEBIAN,
            "^p2p/truncation --variant ^offset",
        ),
    ];
    reasons
        .map(|(applies, cases)| if applies { cases } else { "" })
        .join(" ")
}

/// A third of the variants on three ranks, and fewer on the other sizes and in other circumstances.
fn sweep(build: &str, settings: &str) {
    let left_out = left_out(build, settings);
    for ranks in 1..=5 {
        let sample = if ranks == 3 { 3 } else { 16 };
        let job = job(build, &format!("{settings} --ranks={ranks}"));
        pass(&job, &format!("--sample {sample} {left_out}"));
    }
    let job = job(build, &format!("{settings} +two-devices"));
    if settings.contains(OFI) {
        for arguments in [CONTIGUOUS_UNDER_OFI, UNRESTARTED_UNDER_OFI] {
            pass(&job, arguments);
        }
    }
    for circumstances in [
        "--memory pool --context after",
        "--memory vmm --start multiple",
        "--memory managed",
        "--gpus 2 --context none",
        "--start multiple --sample 1 threads",
    ] {
        pass(&job, &format!("--sample 30 {circumstances} {left_out}"));
    }
}

macro_rules! sweeps {
    ($($test:ident: $build:expr, $($settings:expr),*;)*) => {$(
        #[test]
        fn $test() {
            sweep($build, &[$($settings),*].join(" "));
        }
    )*};
}

/// Undoes the setting by which that system's `mpirun` hides a user's components.
fn debian_13_paths() -> String {
    let pmix = format!("/usr/lib/{}-linux-gnu/pmix2", std::env::consts::ARCH);
    format!(
        "mca_base_component_path=.openmpi/components PMIX_MCA_mca_base_component_path={pmix}/lib/pmix"
    )
}

sweeps! {
    debian_12: DEBIAN, OB1;
    debian_12_tcp: DEBIAN, OB1, "btl=self,tcp";
    debian_12_ucx: DEBIAN, "+ucx";
    debian_12_ucx_with_cuda: DEBIAN, "+ucx +cuda-ucx";
    debian_12_ofi: DEBIAN, OFI;
    debian_13: "debian-13", OB1, &debian_13_paths();
    conda_4_0_5_off: "conda-4.0.5", OB1, OFF;
    conda_4_0_5_on: "conda-4.0.5", OB1, ON;
    conda_4_1_6_off: CONDA_4, OB1, OFF;
    conda_4_1_6_on: CONDA_4, OB1, ON;
    conda_4_1_6_ucx: CONDA_4, "+ucx", ON;
    conda_4_1_6_blind_ucx: CONDA_4, BLIND_UCX, ON;
    conda_5_0_0_off: "conda-5.0.0", OB1, OFF;
    conda_5_0_0_on: "conda-5.0.0", OB1, ON;
    conda_5_0_3_off: "conda-5.0.3", OB1, OFF;
    conda_5_0_3_on: "conda-5.0.3", OB1, ON;
    conda_5_0_7_off: "conda-5.0.7", OB1, OFF;
    conda_5_0_7_on: "conda-5.0.7", OB1, ON;
    conda_5_0_10_off: CONDA_5, OB1, OFF;
    conda_5_0_10_on: CONDA_5, OB1, ON;
    conda_5_0_10_ucx: CONDA_5, "+ucx", ON;
    conda_5_0_10_ucx_off: CONDA_5, "+ucx", OFF;
    conda_5_0_10_blind_ucx: CONDA_5, BLIND_UCX, ON;
    conda_5_0_10_ofi_off: CONDA_5, OFI, OFF;
    conda_5_0_10_ofi_on: CONDA_5, OFI, ON;
    debug_4_off: "debug-4", OB1, OFF;
    debug_4_on: "debug-4", OB1, ON;
}

#[test]
fn across_two_hosts_of_unequal_size() {
    for (build, settings) in [
        (DEBIAN, ""),
        (CONDA_4, ON),
        (CONDA_4, "coll_han_priority=90"),
        (CONDA_5, OFF),
        (CONDA_5, ON),
    ] {
        if build != DEBIAN {
            fetch(build);
        }
        let settings = format!("{STAGE} {OB1} {settings}");
        let arguments = format!("--sample 6 {}", left_out(build, &settings));
        pass_across_hosts(build, &settings, ["--ranks=3", ""], &arguments);
    }
}

#[test]
fn with_sessions_and_with_spawn() {
    for cuda in [OFF, ON] {
        let [four, five] = [CONDA_4, CONDA_5].map(|build| job(build, &format!("{OB1} {cuda}")));
        let left_out = left_out(CONDA_5, &format!("{OB1} {cuda}"));
        for (job, start) in [(&five, "session"), (&five, "spawn"), (&four, "spawn")] {
            pass(job, &format!("--sample 5 --start {start} {left_out}"));
        }
    }
}

#[test]
fn many_random_datatypes() {
    for build in [DEBIAN, CONDA_5] {
        pass(&job(build, OB1), "random --seeds 2000");
    }
}

#[test]
fn a_message_of_over_2_gib() {
    pass(
        &job(DEBIAN, &format!("{OB1} --ranks=1")),
        "staged/over_2_gib",
    );
}

#[test]
fn a_million_staged_calls_do_not_grow_memory() {
    for (build, ranks) in [(DEBIAN, 2), (CONDA_5, 1)] {
        let job = job(build, &format!("{OB1} --ranks={ranks}"));
        cases::assert_memory_does_not_grow(&job, 100_000);
    }
}

/// Open MPI has findings of its own, which do not count.
#[test]
fn valgrind_finds_nothing_of_ours() {
    let valgrind = "valgrind --quiet --leak-check=full --show-leak-kinds=definite --keep-debuginfo=yes \
        --track-origins=yes --num-callers=30 --xml=yes --xml-file=valgrind-%q{OMPI_COMM_WORLD_RANK}";
    for build in [DEBIAN, CONDA_5] {
        let job = job(build, &format!("{OB1} btl=self,tcp"));
        for cases in [
            "--sample 10 ^span/huge",
            "failure ^failure/out_of_memory ^failure/pack",
        ] {
            expect_passed(cases::attempt(&job, valgrind, cases));
            for rank in 0..2 {
                let log = fs::read_to_string(job.home().join(format!("valgrind-{rank}"))).unwrap();
                assert!(log.contains("<state>FINISHED</state>"), "{log}");
                let findings = log.split("<error>").skip(1);
                let ours: Vec<_> = findings.filter(|found| is_ours(found)).collect();
                assert!(ours.is_empty(), "{build} {cases}: {}", ours.concat());
            }
        }
    }
}

/// Our frames are under all of a PML's work. So a finding is ours only if we made the access, or
/// allocated or freed the memory.
fn is_ours(finding: &str) -> bool {
    let allocators = ["/libc.so", "vgpreload", "<fn>opal_convertor_create<"];
    finding.split("<stack>").skip(1).any(|stack| {
        let mut frames = stack.split("<frame>").skip(1);
        frames
            .find(|frame| !allocators.iter().any(|name| frame.contains(name)))
            .is_some_and(|frame| frame.contains("cuda_aware") || frame.contains("libcuda.so"))
    })
}

//! The values that we publish, and their keys in `MPI_INFO_ENV`.

use ompi::abi::{OCA_MAX_INFO_VALUE, oca_info_set_fn};
use ompi::host;
use ompi::phase::Runtime;
use std::ffi::CString;
use verdict::calls::encode_uses;
use verdict::render::cut_list;
use verdict::{Answer, MemoryKind, Verdict};

/// Every published name is `mpi_` and this and a suffix.
pub const STEM: &str = "runtime_cuda_";

/// How many string values there are beside those of the classes.
pub const OTHERS: usize = 4;

/// The string values by suffix, each with what it tells, and fit to be an info value.
pub fn strings(verdict: &Verdict) -> Vec<(&'static str, &'static str, CString)> {
    let classes = verdict
        .operations
        .iter()
        .map(|(class, &answer)| (class.into(), class.description(), answer.into()));
    let codes: Vec<&str> = verdict
        .findings
        .iter()
        .map(|finding| finding.code.into())
        .collect();
    let codes = codes.join(",");
    let mut memory = String::new();
    for kind in MemoryKind::ALL {
        if verdict.on_memory(kind) == Answer::Yes {
            memory.push_str(if memory.is_empty() { "" } else { "," });
            memory.push_str(kind.into());
        }
    }
    let others: [(_, _, &str); OTHERS] = [
        ("pml", "The PML that won selection", &verdict.pml),
        ("path", "What carries device data", &verdict.path),
        (
            "memory",
            "The kinds of CUDA memory that are known to work",
            &memory,
        ),
        (
            "reason",
            "Finding codes, most important first; see ompi-cuda-info explain",
            &codes,
        ),
    ];
    let fit =
        |value| CString::new(cut_list(value, OCA_MAX_INFO_VALUE as usize)).unwrap_or_default();
    classes
        .chain(others)
        .map(|(suffix, topic, value)| (suffix, topic, fit(value)))
        .collect()
}

/// Sets the keys of `MPI_INFO_ENV`. The internal call, unlike `MPI_Info_set`, cannot raise an error
/// (opal/util/info.c, 4.1.6 and 5.0.10).
pub fn info_keys(_: &Runtime, verdict: &Verdict) -> Option<()> {
    let support = match verdict.support() {
        Answer::Yes => c"true",
        Answer::No => c"false",
        Answer::Unknown => c"unknown",
    };
    // Only the header reads this one, so it has no control variable.
    let functions = CString::new(encode_uses(&verdict.coverage)).ok()?;
    let info = host::symbol(c"ompi_mpi_info_env")?;
    let values = strings(verdict)
        .into_iter()
        .map(|(suffix, _, value)| (suffix, value));
    // SAFETY: the signature is the same in every known series.
    let set = unsafe { host::function::<oca_info_set_fn>(c"opal_info_set") }?;
    // The header takes the support key as the sign that all the others are there.
    for (suffix, value) in values.chain([("functions", functions), ("support", support.into())]) {
        let key = CString::new(["mpi_", STEM, suffix].concat()).ok()?;
        // SAFETY: an MPI info object begins with the internal one, is constructed before PML
        // selection, and copies both strings.
        unsafe { set(info.as_ptr(), key.as_ptr(), value.as_ptr()) };
    }
    Some(())
}

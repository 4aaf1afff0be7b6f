//! btl/smcuda of Open MPI 5.0 runs only if a CUDA context is current in `MPI_Init`.

use super::ucx;
use crate::{Answer, Code, Finding};
use facts::{Candidate, Facts, Quirk};

pub(super) fn without_context(facts: &Facts, consequence: &str) -> Option<Finding> {
    if !facts.has(Quirk::SmcudaNeedsContextAtInit) || facts.gpu.context_at_init {
        return None;
    }
    let message = format!(
        "no CUDA context was current in MPI_Init, so btl/smcuda cannot run and {consequence}"
    );
    let finding = Finding::new(Code::NoContextAtInit, message);
    let ucx_is_ready = facts.candidate("ucx").and_then(Candidate::bid).is_some()
        && ucx::sees_cuda(facts) == Answer::Yes
        && facts.ucx_context().is_some_and(|ucx| ucx.has("cuda_ipc"));
    Some(match ucx_is_ready {
        true => finding.set(&facts.setting("pml"), "ucx"),
        false => finding.advise("Call cudaSetDevice and cudaFree(0) before MPI_Init."),
    })
}

//! Hands each verdict to the recorder that `ompi-cuda-info run` adds to a job.

use facts::Facts;
use once_cell::sync::OnceCell;
use records::{Stage, VerdictListener};
use verdict::Verdict;

static LISTENER: OnceCell<VerdictListener> = OnceCell::new();

/// Called only by the recorder that was built with this library, before Open MPI calls us.
#[unsafe(no_mangle)]
pub fn ompi_cuda_aware_watch(listener: VerdictListener) {
    let _ = LISTENER.set(listener);
}

pub fn is_present() -> bool {
    LISTENER.get().is_some()
}

pub fn tell(stage: Stage, facts: &Facts, verdict: &Verdict) {
    if let Some(listener) = LISTENER.get() {
        listener(stage, facts, verdict);
    }
}

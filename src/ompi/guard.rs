//! Keeps a panic of ours from reaching the C code that called us.

use loader::is_sabotaged;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use strum::{IntoStaticStr, VariantArray};

/// Each place where Open MPI's start-up or shutdown enters our code.
#[derive(Clone, Copy, Debug, PartialEq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum EntryPoint {
    OpenEarly,
    Register,
    Open,
    /// Only where a program watches `MPI_Init` without the plugin.
    HookOpen,
    BtlOpen,
    PmlLoad,
    PmlOpen,
    PmlInit,
    CollInit,
    InitBottom,
    /// Only when `MPI_Init` fails.
    InitError,
    Close,
}

static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

/// After a panic our records may have holes, and a verdict drawn from them could stop a good job.
pub fn has_panicked() -> bool {
    HAS_PANICKED.load(Ordering::Relaxed)
}

/// Runs `work`, and gives `None` if it panicked. Every function that C calls goes through here.
pub fn guarded<T>(entry_point: impl Into<&'static str>, work: impl FnOnce() -> T) -> Option<T> {
    let entry_point = entry_point.into();
    catch_unwind(AssertUnwindSafe(|| {
        tracing::trace!("entering {entry_point}");
        assert!(!is_sabotaged(entry_point.as_bytes()), "injected fault");
        work()
    }))
    .inspect_err(|_| HAS_PANICKED.store(true, Ordering::Relaxed))
    .ok()
}

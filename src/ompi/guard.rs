//! The wall between our code and the C code that calls it.

use loader::is_sabotaged;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

/// After a panic our records may have holes, and a verdict drawn from them could stop a good job.
pub fn has_panicked() -> bool {
    HAS_PANICKED.load(Ordering::Relaxed)
}

/// Runs `work`, and gives `None` if it panicked. Every function that C calls goes through here.
pub fn guarded<T>(entry_point: &'static str, work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(|| {
        tracing::trace!("entering {entry_point}");
        assert!(!is_sabotaged(entry_point.as_bytes()), "injected fault");
        work()
    }))
    .inspect_err(|_| HAS_PANICKED.store(true, Ordering::Relaxed))
    .ok()
}

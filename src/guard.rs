//! The wall between our code and the C code that calls it.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work`, and gives `None` if it panicked. Every function that C calls goes through here.
pub fn guarded<T>(entry_point: &'static str, work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(|| {
        tracing::trace!("entering {entry_point}");
        work()
    }))
    .ok()
}

//! Memory that is never freed, because Open MPI or another thread may still read it.

use std::sync::{Mutex, PoisonError};

/// Lists the allocation, so that a user's leak checker does not report it.
pub fn keep_reachable<T>(allocation: *const T) {
    static KEPT: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.push(allocation.addr());
}

//! Puts a function of ours in the place of one of Open MPI's, for a single call.

use loader::is_writable_static;
use std::ptr::NonNull;
use std::sync::{Mutex, PoisonError};

/// A replaced function pointer. The replacement begins by calling [`Wrap::unwrap`], so Open MPI
/// never copies or keeps our pointer, and two watchers in one process nest.
pub struct Wrap<F>(Mutex<Option<Replaced<F>>>);

#[derive(Clone, Copy)]
struct Replaced<F> {
    /// `None` once the original is back.
    place: Option<NonNull<Option<F>>>,
    original: F,
}

// SAFETY: the place is a static of Open MPI's, written only under our lock during start-up.
unsafe impl<F: Send> Send for Replaced<F> {}

impl<F: Copy> Wrap<F> {
    #[allow(clippy::new_without_default, reason = "it is only ever a static")]
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Does nothing if the place is read-only, if there is no original, or if the last replacement
    /// was never called.
    ///
    /// # Safety
    /// The library that holds `place` stays loaded until the replacement is called.
    pub unsafe fn wrap(&self, place: *mut Option<F>, replacement: F) {
        if !is_writable_static(place) {
            return;
        }
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let place =
            NonNull::new(place).filter(|place| state.and_then(|old| old.place) != Some(*place));
        // SAFETY: the caller vouches for the place.
        unsafe {
            if let Some(place) = place
                && let Some(original) = place.read()
            {
                *state = Some(Replaced {
                    place: Some(place),
                    original,
                });
                place.write(Some(replacement));
            }
        }
    }

    /// Puts the original back and returns it. Cannot panic.
    pub fn unwrap(&self) -> Option<F> {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let replaced = state.as_mut()?;
        if let Some(place) = replaced.place.take() {
            // SAFETY: `wrap`'s caller vouched for the place until now.
            unsafe { place.write(Some(replaced.original)) };
        }
        Some(replaced.original)
    }
}

//! Ends a rank whose `MPI_Init` hangs, and says so.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use rustix::process::getpid;
use verdict::{Finding, Severity};

use crate::cli::Cli;
use crate::present::failure::{self, ExtraKeys};
use crate::process::{self, Place, hang_timer};
use crate::survey::Unfinished;

/// What each rank adds to the time that a job may take to start.
const TIME_PER_RANK: Duration = Duration::from_millis(50);

#[derive(Clone, Default)]
pub struct Watchdog(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    is_stopped: bool,
    /// `None` until a PML has been selected.
    problems: Option<Vec<Finding>>,
}

impl Watchdog {
    pub fn start(cli: &'static Cli, place: Place, extra_keys: ExtraKeys) -> Self {
        let watchdog = Self::default();
        let watcher = watchdog.clone();
        thread::spawn(move || watcher.watch(cli, place, extra_keys));
        watchdog
    }

    /// Keeps the problems that start-up has shown, for the message.
    pub fn note(&self, problems: Vec<Finding>) {
        self.state().problems = Some(problems);
    }

    /// Once this has returned, the watchdog does nothing more, even if its time had run out.
    pub fn stop(&self) {
        self.state().is_stopped = true;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_stopped_within(&self, limit: Duration) -> bool {
        let stopped = hang_timer::wait(limit, || {
            thread::sleep(Duration::from_millis(100));
            match self.state().is_stopped {
                true => Break(()),
                false => Continue(vec![getpid()]),
            }
        });
        stopped.is_some()
    }

    fn watch(&self, cli: &Cli, place: Place, extra_keys: ExtraKeys) {
        let limit = cli.timeout + TIME_PER_RANK * place.size.unwrap_or(0).unsigned_abs();
        if self.is_stopped_within(limit) {
            return;
        }
        // A rank with no error of its own waits for others, so one of those can say more.
        let is_error = |finding: &Finding| finding.severity == Severity::Error;
        let is_healthy =
            (self.state().problems.as_ref()).is_some_and(|seen| !seen.iter().any(is_error));
        if is_healthy && self.is_stopped_within(process::last_turn(place)) {
            return;
        }
        let has_turn = process::wait_for_turn(place);
        // Held to the end, so that `stop` does not return to a process that is about to exit.
        let mut state = self.state();
        if state.is_stopped {
            return;
        }
        if has_turn {
            let message = format!(
                "MPI_Init hung on rank {}: it has not returned in {limit:?} (see --timeout)",
                place.rank
            );
            let error = Unfinished::new(message, state.problems.take().unwrap_or_default());
            failure::print(cli.format, extra_keys, &error.into());
        }
        signal_hook::low_level::exit(failure::STATUS.into());
    }
}

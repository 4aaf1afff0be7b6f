//! Tells a hang from a busy machine, by not counting time spent waiting for a core.

use std::fs;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use rustix::process::Pid;

/// However busy the machine, a wait ends after this many times its limit.
const MOST_STRETCH: u32 = 10;

/// Reading `/proc` at every step would slow a wait whose steps are short.
const CHECK_INTERVAL: Duration = Duration::from_millis(20);

/// Repeats `step` until it breaks with a result. Gives `None` if that is a hang: the processes that
/// `step` names as it continues have each had `limit`, not counting time spent waiting for a core.
///
/// `step` should block for some milliseconds when it has nothing to do.
pub fn wait<T>(limit: Duration, mut step: impl FnMut() -> ControlFlow<T, Vec<Pid>>) -> Option<T> {
    let mut checked = Instant::now();
    let mut timer = HangTimer {
        since: checked,
        queued: Vec::new(),
    };
    loop {
        match step() {
            ControlFlow::Break(result) => return Some(result),
            ControlFlow::Continue(_) if checked.elapsed() < CHECK_INTERVAL => {}
            ControlFlow::Continue(processes) if timer.has_expired(limit, &processes) => {
                return None;
            }
            ControlFlow::Continue(_) => checked = Instant::now(),
        }
    }
}

/// The longest that a wait with this limit can take.
pub fn longest(limit: Duration) -> Duration {
    limit * MOST_STRETCH
}

struct HangTimer {
    since: Instant,
    /// Each process, and how long it had queued for a core when first seen in this wait.
    queued: Vec<(Pid, Duration)>,
}

impl HangTimer {
    /// Whether every one of `processes` has had `limit` to itself, running or asleep.
    fn has_expired(&mut self, limit: Duration, processes: &[Pid]) -> bool {
        let mut longest_queue = Duration::ZERO;
        for &process in processes {
            let now = time_queued(process).unwrap_or_default();
            match self.queued.iter().find(|(known, _)| *known == process) {
                Some((_, before)) => longest_queue = longest_queue.max(now.saturating_sub(*before)),
                None => self.queued.push((process, now)),
            }
        }
        is_hang(self.since.elapsed(), longest_queue, limit)
    }
}

fn is_hang(elapsed: Duration, queued: Duration, limit: Duration) -> bool {
    elapsed.saturating_sub(queued) > limit || elapsed > longest(limit)
}

fn time_queued(process: Pid) -> Option<Duration> {
    let statistics = fs::read_to_string(format!("/proc/{process}/schedstat")).ok()?;
    statistics
        .split(' ')
        .nth(1)?
        .parse()
        .ok()
        .map(Duration::from_nanos)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_spent_waiting_for_a_core_is_no_hang_until_the_last_resort() {
        let hang = |elapsed, queued| {
            is_hang(
                Duration::from_secs(elapsed),
                Duration::from_secs(queued),
                Duration::from_secs(3),
            )
        };
        assert!(hang(4, 0));
        assert!(!hang(20, 18));
        assert!(hang(31, 30));
    }
}

//! Which rank reports a fatal error, when the ranks cannot talk to each other.
//!
//! The rank that reports also ends the job. Every other rank waits first, and so reports only if the
//! job is still there.

use facts::Job;
use std::time::Duration;

/// Longer than a launcher takes to end a job after one of its ranks has failed.
pub const TIME_TO_END_A_JOB: Duration = Duration::from_secs(3);
/// Longer than the chosen rank takes to read one rank's verdict from the modex.
const TIME_PER_RANK: Duration = Duration::from_millis(2);
const TIME_PER_LOCAL_RANK: Duration = Duration::from_millis(100);

/// How long this rank waits before it reports a fatal error. The chosen rank goes at once. Then come
/// the ranks of the first host in order, and last those of the other hosts.
pub fn reporting_delay(job: &Job, is_chosen: bool) -> Duration {
    if is_chosen {
        return Duration::ZERO;
    }
    let is_on_later_host = job.rank > job.local_rank;
    TIME_TO_END_A_JOB * (1 + u32::from(is_on_later_host))
        + TIME_PER_RANK * job.size
        + TIME_PER_LOCAL_RANK * job.local_rank.min(20)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_job_can_end_between_the_chosen_rank_the_first_host_and_the_other_hosts() {
        let delay = |rank, is_chosen| {
            let job = Job {
                rank,
                local_rank: rank % 4,
                size: 64,
                ..Job::default()
            };
            reporting_delay(&job, is_chosen)
        };
        assert_eq!(delay(9, true), Duration::ZERO);
        assert!(delay(0, false) >= TIME_TO_END_A_JOB);
        assert!(delay(1, false) < delay(2, false));
        assert!(delay(5, false) >= delay(1, false) + TIME_TO_END_A_JOB);
    }
}

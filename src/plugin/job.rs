//! Speaking once for a whole job, without ever waiting for another rank.

use facts::Job;
use ompi::abi::oca_abort_fn;
use ompi::host::{self, Host};
use ompi::stderr::say;
use ompi::{modex, vars};
use std::ffi::CStr;
use std::time::Duration;
use verdict::render::{Summary, brief};
use verdict::{Answer, Class, Verdict};

const VERDICT: &CStr = c"cuda_aware.verdict";
const REQUIRED: &CStr = c"cuda_aware.required";

/// Longer than a launcher takes to end a job after one rank aborts.
const GRACE: Duration = Duration::from_secs(3);
/// Longer than the speaker takes to read one rank's offer.
const READING: Duration = Duration::from_millis(2);
const STAGGER: Duration = Duration::from_millis(100);
/// Open MPI's own words reach `mpirun` by another way than ours, and could overtake them.
const HEAD_START: Duration = Duration::from_millis(300);

/// Leaves this rank's verdict in the modex.
pub fn offer(verdict: &Verdict, required: &[Class]) -> Option<()> {
    let host = Host::get()?;
    modex::put(host, VERDICT, &brief(verdict))?;
    modex::put(host, REQUIRED, &verdict.all(required).to_string())
}

/// Whether start-up has waited for every rank to make its offer.
fn modex_is_complete(host: &Host) -> bool {
    let flag = |name| vars::mca(name).and_then(|setting| setting.flag());
    flag("pmix_base_async_modex") != Some(true)
        || (host.in_world_model() && flag("async_mpi_init") != Some(true))
}

/// Prints the summary on one rank: the one that will stop the job, since an abort would cut any
/// other short, and else the lowest that has the plugin. Each other rank looks down only as far as
/// the next such rank, so the work of the whole job is linear in its size.
pub fn summarise(
    host: &'static Host,
    job: &Job,
    own: &Verdict,
    required: Answer,
    is_first_with_it: bool,
) -> Option<()> {
    let mut get = modex::reader(host)?;
    if !(required == Answer::No && is_first_with_it) {
        let is_lowest = job.rank == 0
            || modex_is_complete(host)
                && (0..job.rank).rev().all(|rank| get(rank, VERDICT).is_none());
        let no = Some(Answer::No.to_string());
        // 4.1 drops an unfit osc/ucx after the offers are made, which can turn a no into a yes.
        let outdated = required != Answer::No && get(job.rank, REQUIRED) == no;
        if !is_lowest || (!outdated && (0..job.size).any(|rank| get(rank, REQUIRED) == no)) {
            return None;
        }
    }
    let mut summary = Summary::default();
    for rank in 0..job.size {
        let is_own = rank == job.rank;
        let verdict = get(rank, VERDICT).or_else(|| is_own.then(|| brief(own)));
        let host = if is_own {
            Some(job.host.clone())
        } else {
            get(rank, modex::HOST_NAME)
        };
        summary.add(
            rank,
            host.as_deref().unwrap_or("?"),
            verdict
                .as_deref()
                .unwrap_or("unknown (no word from the plugin)"),
        );
    }
    say(&format!("do device buffers work in this job?\n{summary}"));
    Some(())
}

/// Whether no lower rank has this answer to `mpi_require_cuda_support`.
pub fn is_first_with(host: &'static Host, job: &Job, answer: Answer) -> bool {
    let Some(mut get) = modex::reader(host) else {
        return job.local_rank == 0;
    };
    let answer = Some(answer.to_string());
    (0..job.rank)
        .rev()
        .all(|rank| get(rank, REQUIRED) != answer)
}

/// Says why the job ends. A rank that is not the speaker holds back, so that the speaker's words
/// get out before anyone aborts; if it is still alive after that, nobody has spoken for it.
pub fn say_last(job: &Job, is_speaker: bool, text: &str) {
    if !is_speaker {
        std::thread::sleep(GRACE + READING * job.size + STAGGER * job.local_rank.min(20));
    }
    say(text);
    std::thread::sleep(HEAD_START);
}

/// Ends the whole job, also where the launcher would let the other ranks run on.
pub fn stop() -> ! {
    // SAFETY: with no communicator, Open MPI's abort asks the runtime to end the job.
    unsafe {
        if let Some(abort) = host::function::<oca_abort_fn>(c"ompi_mpi_abort") {
            abort(std::ptr::null_mut(), 1);
        }
        libc::_exit(1)
    }
}

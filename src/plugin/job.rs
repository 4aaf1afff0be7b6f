//! Speaking once for a whole job, without ever waiting for another rank.

use crate::decide::{Class, Verdict};
use crate::facts::Job;
use crate::observe::abi::oca_abort_fn;
use crate::observe::host::{self, Host};
use crate::observe::{modex, vars};
use crate::publish::stderr::say;
use crate::render::{Summary, brief};
use std::ffi::CStr;
use std::time::Duration;

const VERDICT: &CStr = c"cuda_aware.verdict";
const REQUIRED: &CStr = c"cuda_aware.required";

/// Longer than a launcher takes to end a job after one rank aborts.
const GRACE: Duration = Duration::from_secs(3);
const STAGGER: Duration = Duration::from_millis(100);

/// Leaves this rank's verdict in the modex.
pub fn offer(verdict: &Verdict, required: &[Class]) -> Option<()> {
    let host = Host::get()?;
    modex::put(host, VERDICT, &brief(verdict))?;
    modex::put(host, REQUIRED, &verdict.all(required).to_string())
}

/// Whether every rank's offer has reached every host by now.
fn modex_is_complete() -> bool {
    let flag = |name| vars::mca(name).and_then(|setting| setting.flag());
    flag("pmix_base_collect_data") != Some(false) && flag("pmix_base_async_modex") != Some(true)
}

/// Prints the summary, on the lowest rank that has the plugin. Each other rank looks down only as
/// far as the next such rank, so the work of the whole job is linear in its size.
pub fn summarise(host: &'static Host, job: &Job, own: &Verdict) -> Option<()> {
    let mut get = modex::reader(host)?;
    if job.rank > 0
        && (!modex_is_complete() || (0..job.rank).rev().any(|rank| get(rank, VERDICT).is_some()))
    {
        return None;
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

/// Whether this rank is the one to report on `mpi_require_cuda_support`: it is the first, or it
/// differs both from the first and from the rank before it.
pub fn speaks_for_its_kind(host: &'static Host, job: &Job) -> bool {
    let Some(mut get) = modex::reader(host).filter(|_| job.rank > 0) else {
        return job.local_rank == 0;
    };
    let mut kind = |rank| get(rank, VERDICT).zip(get(rank, REQUIRED));
    let own = kind(job.rank);
    own != kind(0) && own != kind(job.rank - 1)
}

/// Says why the job ends. A rank that is not the speaker holds back, so that the speaker's words
/// get out before anyone aborts; if it is still alive after that, nobody has spoken for it.
pub fn say_last(job: &Job, is_speaker: bool, text: &str) {
    if !is_speaker {
        std::thread::sleep(GRACE + STAGGER * job.local_rank.min(20));
    }
    say(text);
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

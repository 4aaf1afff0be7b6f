//! Prints a message once for the whole job, without ever waiting for another rank.

use facts::Job;
use ompi::abort::say_before_abort;
use ompi::phase::{AfterModex, BeforeModex, Runtime};
use ompi::stderr::say;
use ompi::{modex, vars};
use std::ffi::CStr;
use verdict::render::{RankVerdict, Summary, reporting_delay};
use verdict::{Answer, Class, Verdict};

const VERDICT: &CStr = c"cuda_aware.verdict";
const REQUIRED: &CStr = c"cuda_aware.required";

/// Sends this rank's verdict in the modex.
pub fn send_verdict(phase: &BeforeModex, verdict: &Verdict, required: &[Class]) -> Option<()> {
    modex::send(phase, VERDICT, &RankVerdict::of(verdict).encode())?;
    modex::send(phase, REQUIRED, &verdict.all(required).to_string())
}

fn is_on(parameter: &str) -> bool {
    vars::mca(parameter).and_then(|setting| setting.flag()) == Some(true)
}

/// Whether the modex waits for every rank (ompi/instance/instance.c, 5.0.10).
pub fn modex_is_blocking() -> bool {
    !is_on("pmix_base_async_modex")
}

/// Whether start-up has waited until every rank has sent its verdict. `MPI_Init` ends with a
/// barrier of its own (ompi/runtime/ompi_mpi_init.c, 4.1.6 and 5.0.10).
fn modex_is_complete(host: &Runtime) -> bool {
    modex_is_blocking() || (host.in_world_model() && !is_on("async_mpi_init"))
}

/// Prints the summary on one rank: the one that will stop the job, since an abort would cut any
/// other short, and else the lowest that has the plugin. Each other rank looks down only as far as
/// the next such rank, so the work of the whole job is linear in its size.
pub fn summarise(
    host: &AfterModex,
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
        // 4.1 drops an unfit osc/ucx after the verdicts are sent, which can turn a no into a yes.
        let outdated = required != Answer::No && get(job.rank, REQUIRED) == no;
        if !is_lowest || (!outdated && (0..job.size).any(|rank| get(rank, REQUIRED) == no)) {
            return None;
        }
    }
    let mut summary = Summary::default();
    for rank in 0..job.size {
        let is_own = rank == job.rank;
        let verdict = get(rank, VERDICT).or_else(|| is_own.then(|| RankVerdict::of(own).encode()));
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
pub fn is_first_with(host: &AfterModex, job: &Job, answer: Answer) -> bool {
    let Some(mut get) = modex::reader(host) else {
        return job.local_rank == 0;
    };
    let answer = Some(answer.to_string());
    (0..job.rank)
        .rev()
        .all(|rank| get(rank, REQUIRED) != answer)
}

/// Says why the job ends. One rank reports at once. The others wait, so that no abort cuts that
/// message off; one that is still alive afterwards prints its own.
pub fn report_fatal_error(job: &Job, is_reporter: bool, text: &str) {
    std::thread::sleep(reporting_delay(job, is_reporter));
    say_before_abort(text);
}

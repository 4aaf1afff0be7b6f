//! The plugin's life in one process: gather, decide, publish.

use crate::job;
use crate::publish::crash_message::CrashMessage;
use crate::publish::options::{self, Options};
use crate::publish::quiet::{self, LoadErrors};
use crate::publish::{crash, cvars, log, messages, values};
use crate::recorder;
use facts::{Facts, Quirk};
use observe::selection::{self, Event};
use ompi::host::Host;
use ompi::phase::{AfterModex, BeforeModex, Runtime};
use ompi::stderr::say;
use once_cell::sync::Lazy;
use records::Stage;
use std::ffi::CString;
use std::sync::atomic::{AtomicBool, Ordering};
use verdict::{Answer, Verdict, decide};

/// Whether `opal_warn_on_missing_libcuda` was on before we first cleared it.
static WARNING_ALLOWED: Lazy<bool> = Lazy::new(|| Host::get().is_some_and(quiet::help_box));

/// A program may use both Sessions and `MPI_Init`; each message is printed once.
static HAS_REPORTED: AtomicBool = AtomicBool::new(false);
static HAS_SUMMARISED: AtomicBool = AtomicBool::new(false);

/// Open MPI keeps pointers to our variables' storage after it unloads a component, so we stay loaded.
pub fn register() {
    if loader::pin_self().is_none() {
        return;
    }
    options::register();
    cvars::register(&if Host::get().is_some() {
        Verdict::pending()
    } else {
        decide(&observe::gather(None))
    });
}

pub fn open_early() {
    if loader::pin_self().is_some()
        && let Some(errors) = Host::get().and_then(LoadErrors::expected)
        && quiet::hook_is_admitted() == Some(true)
    {
        errors.silence();
    }
}

pub fn open() {
    log::start(options::current().verbosity);
    HAS_REPORTED.store(false, Ordering::Relaxed);
    HAS_SUMMARISED.store(false, Ordering::Relaxed);
    let Some(host) = Host::get() else { return };
    Lazy::force(&WARNING_ALLOWED);
    LoadErrors::expected(host).and_then(LoadErrors::silence);
    selection::begin(host, listen);
}

fn judge(runtime: &Runtime) -> (Facts, Verdict) {
    let facts = observe::gather(Some(runtime));
    let verdict = decide(&facts);
    (facts, verdict)
}

fn listen(event: Event) {
    match event {
        Event::Selected(phase) => {
            start_fallback(phase);
            let options = options::current();
            let is_asked = options.display || !options.require.is_empty();
            if recorder::is_present() {
                let (facts, verdict) = judge(phase);
                recorder::tell(Stage::Selected, &facts, &verdict);
            }
            if is_asked {
                job::send_verdict(phase, &judge(phase).1, &options.require);
            }
            if !phase.in_world_model()
                || (is_asked && phase.has(Quirk::HangsWhenOnlySomeRanksHaveGpu))
            {
                selection::watch_modex(phase);
            }
        }
        Event::Failed(runtime) => {
            let (facts, verdict) = judge(runtime);
            recorder::tell(Stage::Failed, &facts, &verdict);
            if facts.version.is_some() {
                let text = messages::failed_selection(&facts, &verdict);
                job::report_fatal_error(&facts.job, facts.job.local_rank == 0, &text);
            }
        }
        // `MPI_Session_init` calls no hook at its end, so this is our last chance.
        Event::ModexDone(phase) if !phase.in_world_model() => finish(phase),
        Event::ModexDone(phase) => report_before_possible_hang(phase),
        Event::Aborting(runtime) => {
            let (facts, verdict) = judge(runtime);
            recorder::tell(Stage::Failed, &facts, &verdict);
            if facts.job.local_rank == 0
                && let Some(text) = messages::failed_start(&facts, &verdict)
            {
                say(&text);
            }
        }
    }
}

/// Loads the fallback from this library's own folder, if the user has asked for it.
fn start_fallback(phase: &BeforeModex) -> Option<()> {
    if fallback_link::is_asked_for() {
        let mut path = loader::path_of(start_fallback as *const _)?.into_bytes();
        path.truncate(path.iter().rposition(|byte| *byte == b'/')? + 1);
        path.extend(fallback_link::FILE_NAME.as_bytes());
        fallback_link::start(
            phase,
            &observe::gather(Some(phase)),
            &CString::new(path).ok()?,
        );
    }
    Some(())
}

/// If only some ranks of a host have a GPU, 5.0 hangs in `add_procs`, which follows the modex
/// (ompi/instance/instance.c, 5.0.10).
fn report_before_possible_hang(phase: &AfterModex) {
    let ((facts, verdict), options) = (judge(phase), options::current());
    let required = verdict.all(&options.require);
    if required == Answer::No {
        report(phase, &facts, &verdict, &options);
    } else if options.display && facts.version.is_some() && job::modex_is_blocking() {
        summarise_once(phase, &facts, &verdict, required, false);
    }
}

/// MPI has started.
pub fn finish(phase: &AfterModex) {
    let ((facts, verdict), options) = (judge(phase), options::current());
    log_verdict(&facts, &verdict);
    fallback_link::give_orders(phase, &facts);
    recorder::tell(Stage::Started, &facts, &verdict);
    cvars::update(phase, &verdict);
    values::info_keys(phase, &verdict);
    if options.explain_crash {
        CrashMessage::new(&facts, &verdict).and_then(crash::arm);
    }
    if !HAS_REPORTED.swap(true, Ordering::Relaxed) {
        report(phase, &facts, &verdict, &options);
    }
}

/// MPI has started, and the variables keep the "unknown" that they were registered with.
pub fn finish_in_unknown_open_mpi() {
    let facts = observe::gather(None);
    let verdict = decide(&facts);
    log_verdict(&facts, &verdict);
    recorder::tell(Stage::Started, &facts, &verdict);
    report_on_parameters(&facts, &verdict, &options::current());
}

fn log_verdict(facts: &Facts, verdict: &Verdict) {
    tracing::debug!("{facts:?}");
    tracing::info!("{}", verdict::render::brief(verdict));
}

/// Tells of values that are bad, and of requests that we cannot serve.
fn report_on_parameters(facts: &Facts, verdict: &Verdict, options: &Options) {
    if facts.job.rank == 0 {
        options
            .complaints
            .iter()
            .for_each(|complaint| say(&verdict::render::printable(complaint)));
        fallback_link::unavailable(verdict).inspect(|text| say(text));
        if facts.version.is_none() && (options.display || !options.require.is_empty()) {
            say(&messages::cannot_tell(verdict));
        }
    }
}

fn summarise_once(
    phase: &AfterModex,
    facts: &Facts,
    verdict: &Verdict,
    required: Answer,
    is_reporter: bool,
) {
    if !HAS_SUMMARISED.swap(true, Ordering::Relaxed) {
        job::summarise(phase, &facts.job, verdict, required, is_reporter);
    }
}

fn report(phase: &AfterModex, facts: &Facts, verdict: &Verdict, options: &Options) {
    report_on_parameters(facts, verdict, options);
    if facts.version.is_none() {
        return;
    }
    let required = verdict.all(&options.require);
    let is_reporter = required != Answer::Yes && job::is_first_with(phase, &facts.job, required);
    if options.display {
        summarise_once(phase, facts, verdict, required, is_reporter);
    }
    if required != Answer::Yes {
        let text = messages::requirement(facts, verdict, &options.require);
        if required == Answer::No {
            job::report_fatal_error(&facts.job, is_reporter, &text);
            ompi::abort::abort_job();
        } else if is_reporter {
            say(&text);
        }
    }
    if facts.job.local_rank == 0
        && let Some(text) = messages::missing_driver(facts, options.warn, *WARNING_ALLOWED)
    {
        say(&text);
    }
}

pub fn close() {
    crash::disarm();
}

//! The plugin's life in one process: gather, decide, publish.

use crate::job;
use crate::publish::options::{self, Options};
use crate::publish::{crash, cvars, log, messages, quiet, values};
use facts::{Facts, Quirk};
use observe::selection::{self, Event};
use ompi::host::Host;
use ompi::stderr::say;
use once_cell::sync::Lazy;
use std::sync::atomic::{AtomicBool, Ordering};
use verdict::{Answer, Verdict, decide};

/// Whether `opal_warn_on_missing_libcuda` was on before we first cleared it.
static WARNING_ALLOWED: Lazy<bool> = Lazy::new(|| Host::get().is_some_and(quiet::help_box));

/// A program may use both Sessions and `MPI_Init`; it hears from us once.
static HAS_SPOKEN: AtomicBool = AtomicBool::new(false);

/// Open MPI keeps pointers to our variables' storage after it unloads a component, so we stay loaded.
pub fn register() {
    if loader::pin_self().is_none() {
        return;
    }
    options::register();
    cvars::register(&if Host::get().is_some() {
        Verdict::pending()
    } else {
        decide(&observe::gather())
    });
}

pub fn open_early() {
    if loader::pin_self().is_some()
        && Host::get().is_some_and(quiet::load_errors_are_coming)
        && quiet::hook_is_admitted() == Some(true)
    {
        quiet::load_errors();
    }
}

pub fn open() {
    log::start(Options::read().verbosity);
    HAS_SPOKEN.store(false, Ordering::Relaxed);
    let Some(host) = Host::get() else { return };
    Lazy::force(&WARNING_ALLOWED);
    if quiet::load_errors_are_coming(host) {
        quiet::load_errors();
    }
    selection::begin(host, listen);
}

fn judge() -> (Facts, Verdict) {
    let facts = observe::gather();
    let verdict = decide(&facts);
    (facts, verdict)
}

fn listen(event: Event) {
    let Some(host) = Host::get() else { return };
    match event {
        Event::Selected => {
            let options = Options::read();
            let requires = !options.require.is_empty();
            if options.display || requires {
                job::offer(&judge().1, &options.require);
            }
            if !host.in_world_model()
                || (requires && host.has(Quirk::HangsWhenOnlySomeRanksHaveGpu))
            {
                selection::watch_exchange(host);
            }
        }
        Event::Failed => {
            let (facts, verdict) = judge();
            if facts.version.is_some() {
                job::say_last(
                    &facts.job,
                    facts.job.local_rank == 0,
                    &messages::failed_selection(&facts, &verdict),
                );
            }
        }
        // Sessions fire no hook.
        Event::Exchanged if !host.in_world_model() => finish(),
        // 5.0 hangs in the next step if only some ranks of a host have a GPU, so stop before it.
        Event::Exchanged => {
            let ((facts, verdict), options) = (judge(), Options::read());
            if verdict.all(&options.require) == Answer::No {
                speak(&facts, &verdict, &options);
            }
        }
        Event::Aborting => {
            let (facts, verdict) = judge();
            if facts.job.local_rank == 0
                && let Some(text) = messages::failed_start(&facts, &verdict)
            {
                say(&text);
            }
        }
    }
}

/// MPI has started.
pub fn finish() {
    let (facts, verdict) = judge();
    tracing::debug!("{facts:?}");
    tracing::info!("{}", verdict::render::brief(&verdict));
    cvars::update(&verdict);
    Host::get().and_then(|host| values::info_keys(host, &verdict));
    let options = Options::read();
    if let Some(text) = options
        .explain_crash
        .then(|| messages::crash(&facts, &verdict))
        .flatten()
    {
        crash::arm(text);
    }
    if !HAS_SPOKEN.swap(true, Ordering::Relaxed) {
        speak(&facts, &verdict, &options);
    }
}

fn speak(facts: &Facts, verdict: &Verdict, options: &Options) {
    if facts.job.rank == 0 {
        options
            .complaints
            .iter()
            .for_each(|complaint| say(complaint));
    }
    let Some(host) = Host::get().filter(|_| facts.version.is_some()) else {
        if facts.job.rank == 0 && (options.display || !options.require.is_empty()) {
            say(&messages::cannot_tell(verdict));
        }
        return;
    };
    let required = verdict.all(&options.require);
    let speaks = required != Answer::Yes && job::is_first_with(host, &facts.job, required);
    if options.display {
        job::summarise(host, &facts.job, verdict, required, speaks);
    }
    if required != Answer::Yes {
        let text = messages::requirement(facts, verdict, &options.require);
        if required == Answer::No {
            job::say_last(&facts.job, speaks, &text);
            job::stop();
        } else if speaks {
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

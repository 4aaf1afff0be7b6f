//! The log behind `hook_cuda_aware_verbose`.
//!
//! We log events only. tracing-subscriber's span registry would add a tenth to a library that
//! every process of a cluster loads.

#![forbid(unsafe_code)]

use ompi::stderr::say;
use std::fmt::Debug;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};
use verdict::render::printable;

struct Log(LevelFilter);

pub fn start(level: LevelFilter) {
    if level != LevelFilter::OFF {
        // It fails only when MPI starts a second time, and the first log is still in place.
        let _ = tracing::subscriber::set_global_default(Log(level));
    }
}

/// Prints an event's message.
struct Line(Level);

impl Visit for Line {
    fn record_debug(&mut self, _: &Field, message: &dyn Debug) {
        let message = printable(&format!("{message:?}"));
        say(&format!("[{}] {} {message}", std::process::id(), self.0));
    }

    // We log no such fields, and the default methods would link 25 kB of number formatting.
    fn record_f64(&mut self, _: &Field, _: f64) {}
    fn record_i128(&mut self, _: &Field, _: i128) {}
    fn record_u128(&mut self, _: &Field, _: u128) {}
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata) -> bool {
        *metadata.level() <= self.0
    }

    fn event(&self, event: &Event) {
        event.record(&mut Line(*event.metadata().level()));
    }

    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

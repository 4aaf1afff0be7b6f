//! The log behind `hook_cuda_aware_verbose`.
//!
//! We log events only. tracing-subscriber's span registry would add a tenth to a library that
//! every process of a cluster loads.

#![forbid(unsafe_code)]

use ompi::stderr::say;
use std::fmt::Debug;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};
use verdict::render::printable;

struct Log(LevelFilter);

pub fn start(level: LevelFilter) {
    if level != LevelFilter::OFF {
        // It fails only when MPI starts a second time, and the first log is still in place.
        let _ = tracing::subscriber::set_global_default(Log(level));
    }
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata) -> bool {
        *metadata.level() <= self.0
    }

    fn event(&self, event: &Event) {
        let (process, level) = (std::process::id(), event.metadata().level());
        event.record(&mut |_: &Field, message: &dyn Debug| {
            say(&format!(
                "[{process}] {level} {}",
                printable(&format!("{message:?}"))
            ));
        });
    }

    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

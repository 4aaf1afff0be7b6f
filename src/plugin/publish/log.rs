//! The log behind `hook_cuda_aware_verbose`.

#![forbid(unsafe_code)]

use log::{LevelFilter, Log, Metadata, Record};
use ompi::stderr::say;
use verdict::render::printable;

struct StandardError;

pub fn start(level: LevelFilter) {
    // It fails only when MPI starts a second time, and the logger is already in place.
    let _ = log::set_logger(&StandardError);
    log::set_max_level(level);
}

impl Log for StandardError {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        let (process, level) = (std::process::id(), record.level());
        let message = printable(&record.args().to_string());
        say(&format!("[{process}] {level} {message}"));
    }

    fn flush(&self) {}
}

//! What to say when a device buffer may have caused a segmentation fault.

#![forbid(unsafe_code)]

use super::messages::place;
use facts::Facts;
use ompi::stderr::PREFIX;
use std::fmt::{self, Display, Formatter};
use verdict::calls::{Call, Coverage, Exception, Failure};
use verdict::{Answer, Class, Verdict, render};

/// Nearly every job has some call that would crash, and nearly none makes it. So start-up keeps
/// only these few values, and the signal handler formats them: `Display` neither allocates nor locks.
pub struct CrashMessage {
    place: String,
    /// Why a core class does not work, with the fix. Empty in a healthy job.
    causes: String,
    coverage: Coverage,
}

impl CrashMessage {
    /// `None` where the program can hold no device memory.
    pub fn new(facts: &Facts, verdict: &Verdict) -> Option<Self> {
        let possible = verdict::device_is_visible(facts) == Answer::Yes
            && verdict::missing_driver(facts).is_none();
        possible.then(|| Self {
            place: place(facts),
            causes: verdict
                .causes(&Class::CORE, Answer::No)
                .into_iter()
                .map(render::finding)
                .collect(),
            coverage: verdict.coverage,
        })
    }

    fn classes(&self, answer: Answer) -> impl Iterator<Item = Class> {
        Class::ALL
            .into_iter()
            .filter(move |class| self.coverage.class(*class) == answer)
    }

    /// The exceptions that end in a crash, beyond the calls whose whole class fails.
    fn crashes(&self) -> impl Iterator<Item = &'static Exception> {
        self.coverage.exceptions().filter(|exception| {
            let class_works = |call: Call| self.coverage.class(call.class()) != Answer::No;
            exception.failure == Failure::Crash && exception.calls.iter().any(class_works)
        })
    }

    fn write_classes(&self, out: &mut Formatter, answer: Answer, verb: &str) -> fmt::Result {
        let mut classes = self.classes(answer).peekable();
        if classes.peek().is_none() {
            return Ok(());
        }
        write!(out, "  Device buffers {verb} in")?;
        for (index, class) in classes.enumerate() {
            let comma = if index == 0 { "" } else { "," };
            write!(out, "{comma} {class} ({})", class.description())?;
        }
        writeln!(out, ".")
    }

    fn write_exceptions(&self, out: &mut Formatter) -> fmt::Result {
        for (index, exception) in self.crashes().enumerate() {
            if index == 0 {
                writeln!(
                    out,
                    "  These calls can crash on them too (see ompi-cuda-info explain CODE):"
                )?;
            }
            let Exception {
                code,
                subject,
                condition,
                ..
            } = exception;
            let space = if condition.is_empty() { "" } else { " " };
            writeln!(out, "    [{code}] {subject}{space}{condition}")?;
        }
        Ok(())
    }
}

/// Nothing at all if no call is known to fail.
impl Display for CrashMessage {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.classes(Answer::No).next().is_none() && self.crashes().next().is_none() {
            return Ok(());
        }
        writeln!(
            out,
            "{PREFIX}if this crash ({}) is in a device buffer passed to MPI:",
            self.place
        )?;
        self.write_classes(out, Answer::No, "do not work here")?;
        out.write_str(&self.causes)?;
        // A known cause in a core class outweighs the rest.
        if self.causes.is_empty() {
            self.write_classes(out, Answer::Unknown, "may not work")?;
            self.write_exceptions(out)?;
        }
        Ok(())
    }
}

//! Hands a verdict to the job: as variables, and as messages where they are wanted.

pub mod crash;
pub mod crash_message;
pub mod cvars;
pub mod log;
pub mod messages;
pub mod options;
pub mod quiet;
pub mod values;

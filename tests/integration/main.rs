//! Real Open MPI jobs with the plugin and the command. `docs/testing.md` describes the test bed.

pub mod support;

mod command;
mod component;
mod crashes;
mod faults;
mod hosts;
mod layouts;
mod matrix;
mod parameters;
mod programs;
mod steps;
mod test_bed;

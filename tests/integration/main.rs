//! Real Open MPI jobs with the plugin and the command. `docs/testing.md` describes the test bed.

mod command;
mod component;
mod crashes;
mod fallback;
mod faults;
mod gpu;
mod hosts;
mod layouts;
mod matrix;
mod memory;
mod on_gpu;
mod parameters;
mod programs;
mod test_bed;
mod transports;

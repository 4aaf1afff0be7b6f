//! Real Open MPI jobs with the plugin and the command. `docs/testing.md` describes the test bed.

pub mod support;

mod test_bed;

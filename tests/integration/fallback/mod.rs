//! The fallback gives the same bytes on device memory as Open MPI gives on host memory.
//! `tests/compatibility/fallback.rs` runs more variants, on more builds.

mod abort;
mod answers;
mod calls;
mod corners;
mod han;
mod limits;
mod processes;
mod test_bed;

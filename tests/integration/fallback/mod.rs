//! The fallback gives the same bytes on device memory as Open MPI gives on host memory.

mod test_bed;

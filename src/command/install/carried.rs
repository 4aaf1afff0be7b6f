//! The libraries that are built into the command, and their names once installed.

use crate::open_mpi::PLUGIN_NAME;

pub static PLUGIN: &[u8] = include!(concat!(env!("OUT_DIR"), "/mca_hook_cuda_aware.rs"));
pub static FALLBACK: &[u8] = include!(concat!(env!("OUT_DIR"), "/ompi_cuda_aware_fallback.rs"));

/// The plugin looks for it in its own folder. Open MPI ignores names that do not begin with `mca_`.
pub const FALLBACK_NAME: &str = "libompi_cuda_aware_fallback.so";

/// Under the second name the same library loads earlier, in time to silence Open MPI 5's load errors.
/// That is a hard link, so that a process maps one copy. A symbolic link could be left dangling,
/// and Open MPI would then give up on the whole folder.
pub const FILE_NAMES: [&str; 2] = [PLUGIN_NAME, "mca_reachable_cuda_aware.so"];

/// In the order in which they arrive, so that no job finds the plugin without the fallback.
pub const ALL_NAMES: [&str; 3] = [FALLBACK_NAME, FILE_NAMES[0], FILE_NAMES[1]];

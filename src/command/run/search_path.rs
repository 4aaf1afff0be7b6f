//! Adds our libraries to the folders in which Open MPI looks for components.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::launch_line;
use crate::open_mpi::OmpiInfo;

const PARAMETER: &str = "mca_base_component_path";

/// The parameter's name with its project in front, which Open MPI prefers
/// (opal/mca/base/mca_base_var.c, 4.0.7 to 5.0.10). Under the usual name, Open MPI 5's `mpirun`
/// would give the path to PMIx too, and on Debian 13 replace it by PMIx's own.
pub const VARIABLE: &str = "OMPI_MCA_opal_mca_base_component_path";

/// These words stand for each rank's own default folders, whichever Open MPI it has loaded.
const DEFAULT: &str = "SYS_DEFAULT:USER_DEFAULT";

pub fn with(libraries: &Path, launch_line: &[OsString]) -> Result<OsString> {
    let users = users(launch_line).filter(|path| !path.is_empty());
    let mut folders: Vec<_> = env::split_paths(&users.unwrap_or(DEFAULT.into())).collect();
    // Open MPI stops at the first folder that is missing (mca_base_component_repository.c, 4.0.7 to
    // 5.0.10). Ours may be missing on other hosts, so it follows all that Open MPI would have read.
    let place = folders.iter().take_while(|folder| exists(folder)).count();
    folders.insert(place, libraries.into());
    Ok(env::join_paths(folders)?)
}

fn users(words: &[OsString]) -> Option<OsString> {
    let in_file = || {
        let mpirun = launch_line::mpirun(words).or_else(|| which::which("mpirun").ok())?;
        OmpiInfo::beside(&mpirun).ok()?.component_path_if_set()
    };
    env::var_os(VARIABLE)
        .or_else(|| launch_line::parameter(words, PARAMETER).map(Into::into))
        .or_else(|| env::var_os(format!("OMPI_MCA_{PARAMETER}")))
        .or_else(|| in_file().map(Into::into))
}

fn exists(folder: &Path) -> bool {
    match folder.to_str() {
        // Open MPI skips an empty entry.
        Some("" | "SYS_DEFAULT" | "SYSTEM_DEFAULT") => true,
        Some("USR_DEFAULT" | "USER_DEFAULT") => env::var_os("HOME")
            .is_some_and(|home| PathBuf::from(home).join(".openmpi/components").is_dir()),
        _ => folder.is_dir(),
    }
}

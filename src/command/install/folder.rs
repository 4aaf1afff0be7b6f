//! Which folder the libraries belong in, and which of them are there.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{Access, access};
use verdict::render::printable;

use super::carried::ALL_NAMES;
use crate::cli::{Cli, Destination};
use crate::open_mpi::Components;
use crate::present::terminal;

/// Each `--prefix`, or `None` for the Open MPI on `PATH`.
pub fn prefixes(cli: &Cli) -> Vec<Option<&Path>> {
    match cli.prefixes.is_empty() {
        true => vec![None],
        false => cli
            .prefixes
            .iter()
            .map(|prefix| Some(prefix.as_path()))
            .collect(),
    }
}

/// Open MPI's own folder, unless the user has named no place and may not write there.
pub fn choose(
    prefix: Option<&Path>,
    destination: &Destination,
    components: &Components,
) -> Result<PathBuf> {
    let named = prefix.is_some() || destination.destdir.is_some();
    match !destination.user && (named || is_writable(&components.folder)) {
        true => Ok(components.folder.clone()),
        false => user_folder(),
    }
}

/// Whether we may write in this folder, or create it.
pub fn is_writable(folder: &Path) -> bool {
    let existing = folder.ancestors().find(|path| path.exists());
    access(existing.unwrap_or(Path::new(".")), Access::WRITE_OK).is_ok()
}

/// Open MPI goes by `HOME` alone, not by the password file.
pub fn user_folder() -> Result<PathBuf> {
    let home = env::var_os("HOME").filter(|home| !home.is_empty());
    Ok(Path::new(&home.context("HOME is not set")?).join(".openmpi/components"))
}

pub fn staged(folder: PathBuf, destination: &Destination) -> PathBuf {
    match &destination.destdir {
        Some(destdir) => destdir.join(folder.strip_prefix("/").unwrap_or(&folder)),
        None => folder,
    }
}

pub fn present(folder: &Path) -> Vec<&'static str> {
    ALL_NAMES
        .into_iter()
        .filter(|name| folder.join(name).symlink_metadata().is_ok())
        .collect()
}

pub fn list(verb: &str, folder: &Path, names: &[&str]) -> Result<()> {
    let line = |name| {
        format!(
            "{verb} {}\n",
            printable(&folder.join(name).to_string_lossy())
        )
    };
    terminal::print(&names.iter().map(line).collect::<String>())
}

//! `install` and `uninstall`: place and remove the plugin, which the command carries.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{Access, access};
use verdict::render::printable;

use super::carried::{FILE_NAMES, PLUGIN};
use super::change::{Change, link};
use super::launched;
use crate::cli::{Cli, Destination};
use crate::open_mpi::{Components, OmpiInfo, OpenMpi};
use crate::present::terminal;
use crate::process::interrupt;

pub fn install(cli: &Cli, destination: &Destination) -> Result<()> {
    let prefix = cli.prefix();
    let open_mpi = OpenMpi::find(prefix)?;
    let ompi_info = OmpiInfo::of(&open_mpi)?;
    let components = ompi_info.components()?;
    if let Some(obstacle) = components.obstacle {
        bail!(
            "the Open MPI of {} cannot load components: {obstacle}. \
             Nothing was installed; ompi-cuda-info itself works without the plugin",
            open_mpi.mpirun.display()
        );
    }
    let folder = if destination.user {
        user_folder()?
    } else {
        choose(prefix, destination, &components)?
    };
    let place = components
        .search_path
        .iter()
        .position(|searched| *searched == folder);
    ensure!(
        place.is_some() || destination.destdir.is_some(),
        "this Open MPI would not find the plugin in {}: mca_base_component_path leaves that folder out. Nothing was installed",
        folder.display()
    );
    let folder = staged(folder, destination);
    put(&folder, &ompi_info)
        .with_context(|| format!("nothing was installed in {}", folder.display()))?;
    report("Installed", &folder, &FILE_NAMES)?;
    if destination.destdir.is_none() {
        for earlier in components
            .search_path
            .iter()
            .take(place.unwrap_or(0))
            .filter(|path| !present(path).is_empty())
        {
            terminal::warn(&format!(
                "the copy in {} is found first, and hides this one",
                earlier.display()
            ));
        }
        if let Some(text) = launched::complaint(cli, &open_mpi, &folder, &components.search_path) {
            terminal::warn(&text);
        }
    }
    Ok(())
}

pub fn uninstall(prefix: Option<&Path>, destination: &Destination) -> Result<()> {
    let (folder, others) = if destination.user {
        (user_folder()?, Vec::new())
    } else {
        let components = OmpiInfo::of(&OpenMpi::find(prefix)?)?.components()?;
        (
            choose(prefix, destination, &components)?,
            components.search_path,
        )
    };
    let is_users = user_folder().is_ok_and(|users| users == folder);
    let folder = staged(folder, destination);
    let names = present(&folder);
    if names.is_empty() {
        terminal::print(&format!(
            "The plugin is not in {}\n",
            printable(&folder.to_string_lossy())
        ))?;
    } else {
        remove(&folder, &names)
            .with_context(|| format!("nothing was removed from {}", folder.display()))?;
        report("Removed", &folder, &names)?;
        // `install` may have made these two. They go only if nothing else is in them.
        for made in folder.ancestors().take(if is_users { 2 } else { 0 }) {
            let _ = fs::remove_dir(made);
        }
    }
    for other in others
        .iter()
        .filter(|path| destination.destdir.is_none() && !present(path).is_empty())
    {
        terminal::warn(&format!(
            "a copy remains in {}; name it with --user or --prefix",
            other.display()
        ));
    }
    Ok(())
}

fn put(folder: &Path, ompi_info: &OmpiInfo) -> Result<()> {
    let mut change =
        Change::begin(folder).context("cannot write there (--user needs no privileges)")?;
    change.stage(FILE_NAMES[0], PLUGIN)?;
    let [first, second] = FILE_NAMES.map(|name| change.staging().join(name));
    link(&first, &second)?;
    // Tried before any job can see it.
    ompi_info.check_loads(change.staging())?;
    for name in FILE_NAMES {
        change
            .place(name)
            .with_context(|| format!("cannot replace {name}"))?;
    }
    interrupt::check()?;
    change.keep();
    Ok(())
}

fn remove(folder: &Path, names: &[&'static str]) -> Result<()> {
    let mut change = Change::begin(folder).context("cannot write there")?;
    for name in names {
        change
            .remove(name)
            .with_context(|| format!("cannot remove {name}"))?;
    }
    change.keep();
    Ok(())
}

/// Open MPI's own folder, unless the user has named no place and may not write there.
fn choose(
    prefix: Option<&Path>,
    destination: &Destination,
    components: &Components,
) -> Result<PathBuf> {
    let named = prefix.is_some() || destination.destdir.is_some();
    let writable = components
        .folder
        .ancestors()
        .find(|path| path.exists())
        .is_some_and(|path| access(path, Access::WRITE_OK).is_ok());
    if named || writable {
        Ok(components.folder.clone())
    } else {
        user_folder()
    }
}

/// Open MPI goes by `HOME` alone, not by the password file.
fn user_folder() -> Result<PathBuf> {
    let home = env::var_os("HOME").filter(|home| !home.is_empty());
    Ok(Path::new(&home.context("HOME is not set")?).join(".openmpi/components"))
}

fn staged(folder: PathBuf, destination: &Destination) -> PathBuf {
    match &destination.destdir {
        Some(destdir) => destdir.join(folder.strip_prefix("/").unwrap_or(&folder)),
        None => folder,
    }
}

fn present(folder: &Path) -> Vec<&'static str> {
    FILE_NAMES
        .into_iter()
        .filter(|name| folder.join(name).symlink_metadata().is_ok())
        .collect()
}

fn report(verb: &str, folder: &Path, names: &[&str]) -> Result<()> {
    names.iter().try_for_each(|name| {
        terminal::print(&format!(
            "{verb} {}\n",
            printable(&folder.join(name).to_string_lossy())
        ))
    })
}

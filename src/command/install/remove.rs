//! `uninstall`: removes the libraries from every folder that was asked for, or from none.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use verdict::render::printable;

use super::change::{Change, Changes};
use super::folder;
use crate::cli::{Cli, Destination};
use crate::open_mpi::{OmpiInfo, OpenMpi};
use crate::present::terminal;

pub fn uninstall(cli: &Cli, destination: &Destination) -> Result<()> {
    let (mut folders, mut searched) = (BTreeSet::new(), BTreeSet::new());
    for prefix in folder::prefixes(cli) {
        if destination.user {
            folders.insert(folder::user_folder()?);
        } else {
            let components = OmpiInfo::beside(&OpenMpi::find(prefix)?.mpirun)?.components()?;
            folders.insert(folder::choose(prefix, destination, &components)?);
            searched.extend(components.search_path);
        }
    }
    let staged = |folder| folder::staged(folder, destination);
    let found: Vec<_> = (folders.iter().cloned().map(staged))
        .map(|folder| (folder::present(&folder), folder))
        .collect();

    let mut changes = Changes::default();
    for (names, folder) in found.iter().filter(|(names, _)| !names.is_empty()) {
        remove(folder, names, destination.dry_run, &mut changes)
            .with_context(|| format!("nothing was removed from {}", folder.display()))?;
    }
    changes.keep()?;

    let users = folder::user_folder().map(staged).ok();
    for (names, folder) in &found {
        if names.is_empty() {
            let folder = printable(&folder.to_string_lossy());
            terminal::print(&format!("The plugin is not in {folder}\n"))?;
        } else if destination.dry_run {
            folder::list("Would remove", folder, names)?;
        } else {
            folder::list("Removed", folder, names)?;
            // `install` may have made these two. They go only if nothing else is in them.
            let made = if users.as_ref() == Some(folder) { 2 } else { 0 };
            folder
                .ancestors()
                .take(made)
                .for_each(|made| _ = fs::remove_dir(made));
        }
    }
    for other in searched.difference(&folders) {
        if destination.destdir.is_none() && !folder::present(other).is_empty() {
            let other = other.display();
            terminal::warn(&format!(
                "a copy remains in {other}; name it with --user or --prefix"
            ));
        }
    }
    Ok(())
}

fn remove(
    folder: &Path,
    names: &[&'static str],
    dry_run: bool,
    changes: &mut Changes,
) -> Result<()> {
    ensure!(folder::is_writable(folder), "cannot write there");
    if !dry_run {
        let mut change = Change::begin(folder)?;
        // The fallback goes last, so that no job finds the plugin without it.
        for name in names.iter().rev() {
            change
                .remove(name)
                .with_context(|| format!("cannot remove {name}"))?;
        }
        changes.add(change);
    }
    Ok(())
}

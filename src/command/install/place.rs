//! `install`: puts the libraries into every folder that was asked for, or into none.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::carried::{ALL_NAMES, FALLBACK, FALLBACK_NAME, FILE_NAMES, PLUGIN};
use super::change::{Change, Changes, link};
use super::{folder, launched};
use crate::cli::{Cli, Destination};
use crate::open_mpi::{OmpiInfo, OpenMpi, PLUGIN_NAME};
use crate::present::terminal;

const CANNOT_WRITE: &str = "cannot write there (--user needs no privileges)";

/// An installation that would load the plugin from `folder`.
struct Target {
    open_mpi: OpenMpi,
    ompi_info: OmpiInfo,
    search_path: Vec<PathBuf>,
    folder: PathBuf,
}

pub fn install(cli: &Cli, destination: &Destination) -> Result<()> {
    let mut targets = Vec::<Target>::new();
    for prefix in folder::prefixes(cli) {
        let target = Target::find(prefix, destination)?;
        if targets.iter().all(|other| other.folder != target.folder) {
            targets.push(target);
        }
    }
    let mut changes = Changes::default();
    for target in &targets {
        let done = match destination.dry_run {
            true => folder::is_writable(&target.folder)
                .then_some(())
                .context(CANNOT_WRITE),
            false => target.put().map(|change| changes.add(change)),
        };
        done.with_context(|| format!("nothing was installed in {}", target.folder.display()))?;
    }
    changes.keep()?;
    for target in &targets {
        let verb = if destination.dry_run {
            "Would install"
        } else {
            "Installed"
        };
        folder::list(verb, &target.folder, &ALL_NAMES)?;
        if destination.destdir.is_none() {
            target.warn_if_hidden(cli);
        }
    }
    Ok(())
}

impl Target {
    fn find(prefix: Option<&Path>, destination: &Destination) -> Result<Self> {
        let open_mpi = OpenMpi::find(prefix)?;
        let ompi_info = OmpiInfo::beside(&open_mpi.mpirun)?;
        let components = ompi_info.components()?;
        if let Some(obstacle) = components.obstacle {
            bail!(
                "the Open MPI of {} cannot load components: {obstacle}. \
                 Nothing was installed; ompi-cuda-info itself works without the plugin",
                open_mpi.mpirun.display()
            );
        }
        let folder = folder::choose(prefix, destination, &components)?;
        ensure!(
            components.search_path.contains(&folder) || destination.destdir.is_some(),
            "this Open MPI would not find the plugin in {}: mca_base_component_path leaves that folder out. Nothing was installed",
            folder.display()
        );
        Ok(Self {
            open_mpi,
            ompi_info,
            search_path: components.search_path,
            folder: folder::staged(folder, destination),
        })
    }

    fn put(&self) -> Result<Change> {
        let mut change = Change::begin(&self.folder).context(CANNOT_WRITE)?;
        change.stage(FALLBACK_NAME, FALLBACK)?;
        change.stage(FILE_NAMES[0], PLUGIN)?;
        let [first, second] = FILE_NAMES.map(|name| change.staging().join(name));
        link(&first, &second)?;
        // Tried before any job can see it.
        self.ompi_info.check_loads(change.staging())?;
        for name in ALL_NAMES {
            change
                .place(name)
                .with_context(|| format!("cannot replace {name}"))?;
        }
        Ok(change)
    }

    fn warn_if_hidden(&self, cli: &Cli) {
        let earlier = self
            .search_path
            .iter()
            .take_while(|path| **path != self.folder);
        for path in earlier.filter(|path| path.join(PLUGIN_NAME).exists()) {
            terminal::warn(&format!(
                "the copy in {} is found first, and hides this one",
                path.display()
            ));
        }
        if let Some(text) =
            launched::complaint(cli, &self.open_mpi, &self.folder, &self.search_path)
        {
            terminal::warn(&text);
        }
    }
}

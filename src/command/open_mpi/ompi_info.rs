//! Asks an installation's `ompi_info` where its files are, and whether ours loads.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::output::Output;
use super::programs;
use crate::protocol::COMPONENT_PATH;

pub struct OmpiInfo(PathBuf);

pub struct Components {
    /// The installation's own folder.
    pub folder: PathBuf,
    /// The folders that it searches. The first with a given file wins.
    pub search_path: Vec<PathBuf>,
    /// Why it loads no components at all, if so.
    pub obstacle: Option<&'static str>,
}

impl OmpiInfo {
    pub fn beside(mpirun: &Path) -> Result<Self> {
        let program = programs::beside(mpirun, "ompi_info");
        program
            .map(Self)
            .with_context(|| format!("there is no ompi_info beside {}", mpirun.display()))
    }

    pub fn library_folder(&self) -> Result<PathBuf> {
        let mut command = self.command();
        command.args(["--path", "libdir"]);
        let (listing, _) = self.run(command)?;
        Ok(value(&listing, "path:libdir:")
            .context("ompi_info names no library folder")?
            .into())
    }

    pub fn components(&self) -> Result<Components> {
        let mut command = self.command();
        command.args([
            "--config",
            "--path",
            "pkglibdir",
            "--param",
            "mca",
            "base",
            "--level",
            "9",
        ]);
        let (listing, _) = self.run(command)?;
        let value = |key| value(&listing, key);
        let obstacle = if value("option:dlopen:") == Some("no") {
            Some("it was built with --disable-dlopen")
        } else if value("mca:mca:base:param:mca_base_component_disable_dlopen:value:")
            == Some("true")
        {
            Some("the MCA parameter mca_base_component_disable_dlopen is on")
        } else {
            None
        };
        let folder = value("path:pkglibdir:").context("ompi_info names no component folder")?;
        let search_path =
            value("mca:mca:base:param:mca_base_component_path:value:").unwrap_or(folder);
        Ok(Components {
            folder: folder.into(),
            search_path: env::split_paths(search_path).collect(),
            obstacle,
        })
    }

    /// The search path for components, unless it is the default. This loads none, to be quick.
    pub fn component_path_if_set(&self) -> Option<String> {
        let mut command = self.command();
        command
            .args(["--param", "mca", "base", "--level", "9"])
            .env("OMPI_MCA_mca_base_component_disable_dlopen", "1");
        let (listing, _) = self.run(command).ok()?;
        let of_path = |key| {
            let key = format!("mca:mca:base:param:mca_base_component_path:{key}:");
            value(&listing, &key)
        };
        (of_path("source")? != "default").then_some(of_path("value")?.into())
    }

    /// Fails unless Open MPI loads the plugin from `folder`.
    pub fn check_loads(&self, folder: &Path) -> Result<()> {
        let mut command = self.command();
        command
            .env(COMPONENT_PATH, folder)
            .env("OMPI_MCA_mca_base_component_show_load_errors", "1");
        let (listing, complaints) = self.run(command)?;
        ensure!(
            listing.contains("\nmca:hook:cuda_aware:"),
            "this Open MPI does not load the plugin{}",
            complaints.quotation()
        );
        Ok(())
    }

    fn command(&self) -> Command {
        let mut command = programs::command(&self.0);
        command.arg("--parsable");
        command
    }

    fn run(&self, mut command: Command) -> Result<(String, Output)> {
        let output = command
            .output()
            .with_context(|| format!("cannot run {}", self.0.display()))?;
        let mut complaints = Output::default();
        complaints.push(&output.stderr);
        if !output.status.success() {
            bail!(
                "{} failed with {}{}",
                self.0.display(),
                output.status,
                complaints.quotation()
            );
        }
        Ok((
            String::from_utf8_lossy(&output.stdout).into_owned(),
            complaints,
        ))
    }
}

fn value<'a>(listing: &'a str, key: &str) -> Option<&'a str> {
    let value = listing.lines().find_map(|line| line.strip_prefix(key))?;
    Some(value.trim_matches('"'))
}

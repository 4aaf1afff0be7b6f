//! Writes what a package holds besides the command: the plugin, man pages and shell completions.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;
use crate::install::{FILE_NAMES, PLUGIN};

pub fn write(top: &Path) -> Result<()> {
    let folder = |name| -> Result<PathBuf> {
        let path = top.join(name);
        fs::create_dir_all(&path)?;
        Ok(path)
    };
    for name in FILE_NAMES {
        fs::write(folder("components")?.join(name), PLUGIN)?;
    }
    clap_mangen::generate_to(Cli::command(), folder("man")?)?;
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(
            shell,
            &mut Cli::command(),
            "ompi-cuda-info",
            folder("completions")?,
        )?;
    }
    Ok(())
}

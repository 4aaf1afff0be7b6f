//! `unpack`: writes out all that the command carries. This is the file list of every package.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use clap_complete::Shell;
use tempfile::{Builder, NamedTempFile, TempDir};
use verdict::render::printable;

use crate::cli;
use crate::install::{FALLBACK, FALLBACK_NAME, FILE_NAMES, PLUGIN, link};
use crate::present::terminal;

static HEADER: &[u8] = include_bytes!("../api/ompi-cuda-aware.h");
static PRELOAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));

/// For the build systems of programs. Each finds the header from its own place, so the folder can move.
const BUILD_FILES: [(&str, &str); 3] = [
    (
        "share/cmake/ompi-cuda-aware/ompi-cuda-aware-config.cmake",
        include_str!("../api/ompi-cuda-aware-config.cmake"),
    ),
    (
        "share/cmake/ompi-cuda-aware/ompi-cuda-aware-config-version.cmake",
        include_str!("../api/ompi-cuda-aware-config-version.cmake"),
    ),
    (
        "share/pkgconfig/ompi-cuda-aware.pc",
        include_str!("../api/ompi-cuda-aware.pc"),
    ),
];

const COMPLETIONS: [(Shell, &str); 3] = [
    (
        Shell::Bash,
        "share/bash-completion/completions/ompi-cuda-info",
    ),
    (
        Shell::Fish,
        "share/fish/vendor_completions.d/ompi-cuda-info.fish",
    ),
    (Shell::Zsh, "share/zsh/site-functions/_ompi-cuda-info"),
];

pub fn write(top: &Path) -> Result<()> {
    put(&top.join("include/ompi-cuda-aware.h"), HEADER)?;
    put(&top.join("lib/libompi-cuda-aware-preload.so"), PRELOAD)?;
    for (path, template) in BUILD_FILES {
        let text = template.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
        put(&top.join(path), text.as_bytes())?;
    }
    let folder = top.join("lib/openmpi");
    let [first, second] = FILE_NAMES.map(|name| folder.join(name));
    put(&folder.join(FALLBACK_NAME), FALLBACK)?;
    put(&first, PLUGIN)?;
    let linked = Builder::new().make_in(folder, |path| link(&first, path));
    announce(
        &second,
        linked
            .and_then(|file| Ok(file.persist(&second)?))
            .map_err(Into::into),
    )?;
    for (shell, path) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut cli::definition(), "ompi-cuda-info", &mut script);
        put(&top.join(path), &script)?;
    }
    for (name, page) in crate::man_pages::section_7() {
        put(&top.join("share/man/man7").join(name), page.as_bytes())?;
    }
    let pages = TempDir::new()?;
    clap_mangen::generate_to(cli::definition(), &pages)?;
    for page in fs::read_dir(&pages)? {
        let page = page?;
        put(
            &top.join("share/man/man1").join(page.file_name()),
            &fs::read(page.path())?,
        )?;
    }
    Ok(())
}

fn put(path: &Path, contents: &[u8]) -> Result<()> {
    announce(path, replace(path, contents))
}

fn announce(path: &Path, written: Result<()>) -> Result<()> {
    written.with_context(|| format!("cannot write {}", path.display()))?;
    terminal::print_raw(format!("{}\n", printable(&path.to_string_lossy())).as_bytes())
}

/// By renaming, since running jobs have the libraries mapped.
fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    let is_library = path.extension().is_some_and(|kind| kind == "so");
    file.as_file()
        .set_permissions(Permissions::from_mode(if is_library {
            0o755
        } else {
            0o644
        }))?;
    file.persist(path)?;
    Ok(())
}

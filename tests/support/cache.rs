//! Things compiled for the tests, kept under Cargo's output folder and keyed by their sources.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::paths::profile_folder;

/// The folder that `recipe`'s command filled, which runs only if `sources` or `key` are new.
pub fn compiled(
    sources: &[PathBuf],
    key: impl Hash,
    recipe: impl FnOnce(&Path) -> Command,
) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    for source in sources {
        let text = fs::read(source).unwrap_or_else(|error| panic!("{}: {error}", source.display()));
        text.hash(&mut hasher);
    }
    let folder = profile_folder().join(format!("test-cache/{:016x}", hasher.finish()));
    fs::create_dir_all(&folder).unwrap();

    let lock = File::open(&folder).unwrap();
    // SAFETY: `lock` owns the descriptor, and closing it releases the lock.
    unsafe { libc::flock(std::os::fd::AsRawFd::as_raw_fd(&lock), libc::LOCK_EX) };
    let stamp = folder.join(".complete");
    if !stamp.exists() {
        let mut command = recipe(&folder);
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let complaints = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{command:?}\n{complaints}");
        File::create(stamp).unwrap();
    }
    folder
}

/// The files of a folder, in a fixed order.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| path.is_file());
    files.sort();
    files
}

//! Changes files in one folder all together or not at all.
//!
//! Files arrive by renaming, so a running job keeps the one that it has mapped and a starting
//! job never sees half of one.

use std::collections::VecDeque;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::process::interrupt;

/// A hard link, or a copy on a file system that has none.
pub fn link(original: &Path, link: &Path) -> io::Result<()> {
    fs::hard_link(original, link).or_else(|_| fs::copy(original, link).map(drop))
}

/// Undoes itself when dropped, unless it was kept.
pub struct Change {
    folder: PathBuf,
    /// Inside `folder`, so on the same file system. Open MPI does not look in subfolders.
    staging: TempDir,
    /// Each name that has been changed, and whether it had a file before.
    changed: Vec<(&'static str, bool)>,
    made: MadeFolders,
}

/// Changes to several folders. Unless they are kept, the latest is undone first.
#[derive(Default)]
pub struct Changes(VecDeque<Change>);

impl Changes {
    pub fn add(&mut self, change: Change) {
        self.0.push_front(change);
    }

    /// Fails, and so undoes them, if the user has interrupted us meanwhile.
    pub fn keep(self) -> anyhow::Result<()> {
        interrupt::check()?;
        self.0.into_iter().for_each(Change::keep);
        Ok(())
    }
}

/// Deepest first. Dropping removes those that are empty.
struct MadeFolders(Vec<PathBuf>);

impl Change {
    pub fn begin(folder: &Path) -> anyhow::Result<Self> {
        interrupt::defer()?;
        let made = MadeFolders(
            folder
                .ancestors()
                .take_while(|path| !path.exists())
                .map(Into::into)
                .collect(),
        );
        fs::create_dir_all(folder)?;
        let staging = TempDir::with_prefix_in(".ompi-cuda-info-", folder)?;
        Ok(Self {
            folder: folder.into(),
            staging,
            changed: Vec::new(),
            made,
        })
    }

    pub fn staging(&self) -> &Path {
        self.staging.path()
    }

    pub fn stage(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        let mut file = File::create(self.staging().join(name))?;
        file.write_all(contents)?;
        // Whatever the umask, or every other user's job would report a component that it cannot read.
        file.set_permissions(Permissions::from_mode(0o755))?;
        file.sync_all()
    }

    /// Moves a staged file into place.
    pub fn place(&mut self, name: &'static str) -> io::Result<()> {
        let path = self.folder.join(name);
        let existed = path.symlink_metadata().is_ok();
        if existed {
            link(&path, &self.backup(name))?;
        }
        fs::rename(self.staging().join(name), path)?;
        self.changed.push((name, existed));
        Ok(())
    }

    pub fn remove(&mut self, name: &'static str) -> io::Result<()> {
        let path = self.folder.join(name);
        if path.symlink_metadata()?.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        fs::rename(path, self.backup(name))?;
        self.changed.push((name, true));
        Ok(())
    }

    fn keep(mut self) {
        self.changed.clear();
        self.made.0.clear();
    }

    fn backup(&self, name: &str) -> PathBuf {
        self.staging().join(format!("old-{name}"))
    }
}

impl Drop for Change {
    fn drop(&mut self) {
        for &(name, existed) in &self.changed {
            let path = self.folder.join(name);
            let _ = if existed {
                fs::rename(self.backup(name), path)
            } else {
                fs::remove_file(path)
            };
        }
    }
}

impl Drop for MadeFolders {
    fn drop(&mut self) {
        for folder in &self.0 {
            let _ = fs::remove_dir(folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_that_is_not_kept_restores_files_and_removes_new_ones() {
        let folder = TempDir::new().unwrap();
        for name in ["replaced", "removed"] {
            fs::write(folder.path().join(name), "old").unwrap();
        }
        let mut change = Change::begin(folder.path()).unwrap();
        for name in ["replaced", "added"] {
            change.stage(name, b"new").unwrap();
            change.place(name).unwrap();
        }
        change.remove("removed").unwrap();
        drop(change);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
        for name in ["replaced", "removed"] {
            assert_eq!(fs::read(folder.path().join(name)).unwrap(), b"old");
        }
    }

    #[test]
    fn a_change_that_is_not_kept_removes_the_folders_that_it_made() {
        let top = TempDir::new().unwrap();
        Change::begin(&top.path().join("a/b"))
            .unwrap()
            .stage("file", b"new")
            .unwrap();
        assert_eq!(fs::read_dir(top.path()).unwrap().count(), 0);
    }
}

//! The two folders that the ranks must reach: one for the libraries, and one for their records.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result, ensure};
use rustix::fs::{StatVfsMountFlags, statvfs};
use tempfile::TempDir;

use crate::install::{FALLBACK, FALLBACK_NAME, FILE_NAMES, PLUGIN, link};

static RECORDER: &[u8] = include!(concat!(env!("OUT_DIR"), "/ompi_cuda_aware_recorder.rs"));

static FILES: [(&str, &[u8]); 3] = [
    (FILE_NAMES[0], PLUGIN),
    (FALLBACK_NAME, FALLBACK),
    ("mca_if_cuda_aware.so", RECORDER),
];

const LOCK: &str = "lock";

pub struct Folders {
    pub libraries: PathBuf,
    /// Why the cache folder could not be used, so that other hosts are out of reach.
    pub without_cache: Option<String>,
    /// Held while the run lasts. It is closed first, or NFS would keep the folder.
    _lock: Option<File>,
    records: TempDir,
}

impl Folders {
    pub fn prepare() -> Result<Self> {
        Self::in_cache().or_else(|why| {
            let (records, lock) = private_folder(&env::temp_dir().canonicalize()?)
                .with_context(|| format!("{why:#}, and the temporary folder will not do"))?;
            Ok(Self {
                libraries: write_libraries(records.path())?,
                without_cache: Some(format!("{why:#}")),
                _lock: lock,
                records,
            })
        })
    }

    fn in_cache() -> Result<Self> {
        let absolute = |name| Some(PathBuf::from(env::var_os(name)?)).filter(|p| p.is_absolute());
        let cache = absolute("XDG_CACHE_HOME")
            .or_else(|| Some(absolute("HOME")?.join(".cache")))
            .context("neither HOME nor XDG_CACHE_HOME is set")?
            .join("ompi-cuda-info");
        let prepare = || {
            (DirBuilder::new().recursive(true).mode(0o700)).create(&cache)?;
            let (records, lock) = private_folder(&cache)?;
            anyhow::Ok(Self {
                libraries: cached_libraries(&cache, records.path())?,
                without_cache: None,
                _lock: lock,
                records,
            })
        };
        prepare().with_context(|| format!("cannot use {}", cache.display()))
    }

    pub fn records(&self) -> &Path {
        self.records.path()
    }
}

fn private_folder(parent: &Path) -> Result<(TempDir, Option<File>)> {
    ensure!(
        !parent.to_string_lossy().contains(':'),
        "Open MPI's search path cannot hold a colon"
    );
    ensure!(
        !statvfs(parent)?.f_flag.contains(StatVfsMountFlags::NOEXEC),
        "it is mounted noexec"
    );
    // Locks may hold only within one host.
    let host = rustix::system::uname();
    let prefix = format!("ompi-cuda-run.{}.", host.nodename().to_string_lossy());
    remove_abandoned(parent, &prefix);
    let folder = tempfile::Builder::new()
        .prefix(&prefix)
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in(parent)?;
    let mut lock = File::create(folder.path().join(LOCK))?;
    // Some parallel file systems have no locks. An empty file says that there is none to go by.
    let is_locked = lock.try_lock().is_ok() && lock.write_all(b"held\n").is_ok();
    Ok((folder, is_locked.then_some(lock)))
}

/// Removes the folders of earlier runs that were killed.
fn remove_abandoned(parent: &Path, prefix: &str) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_abandoned = || -> io::Result<bool> {
            let lock = File::options().write(true).open(entry.path().join(LOCK))?;
            Ok(lock.metadata()?.len() > 0 && lock.try_lock().is_ok())
        };
        if entry.file_name().to_string_lossy().starts_with(prefix)
            && is_abandoned().unwrap_or(false)
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// A running job has these files mapped, so a folder that is whole is never written to again.
fn cached_libraries(cache: &Path, scratch: &Path) -> Result<PathBuf> {
    let mut contents = DefaultHasher::new();
    FILES.hash(&mut contents);
    let version = env!("CARGO_PKG_VERSION");
    let folder = cache.join(format!("{version}-{:016x}", contents.finish()));
    // In this order, since another run may bring the folder at any moment.
    let exists = folder.exists();
    if is_whole(&folder) {
        return Ok(folder);
    }
    if exists {
        // A cleaner of old files has been at it.
        let _ = fs::rename(&folder, scratch.join("damaged"));
    }
    let renamed = fs::rename(write_libraries(scratch)?, &folder);
    if !is_whole(&folder) {
        renamed?;
    }
    Ok(folder)
}

fn is_whole(folder: &Path) -> bool {
    let is_right = |(name, bytes): &(&str, &[u8])| {
        fs::read(folder.join(name)).is_ok_and(|found| found == *bytes)
    };
    FILES.iter().all(is_right) && folder.join(FILE_NAMES[1]).exists()
}

fn write_libraries(parent: &Path) -> Result<PathBuf> {
    let folder = parent.join("libraries");
    fs::create_dir(&folder)?;
    for (name, bytes) in FILES {
        fs::write(folder.join(name), bytes)?;
    }
    let [first, second] = FILE_NAMES.map(|name| folder.join(name));
    link(&first, &second)?;
    Ok(folder)
}

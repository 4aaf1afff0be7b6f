//! Finds out which MPI library the job's processes on this host have loaded, for when no rank tells us.
//!
//! It only reads `/proc`. A preloaded library would see more, but can keep a program from starting.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub struct Processes {
    /// The job's processes have this path in their environment, whoever has started them.
    marker: PathBuf,
    older: HashSet<OsString>,
    pub mpi_library: Option<PathBuf>,
}

impl Processes {
    pub fn before_job(marker: &Path) -> Self {
        Self {
            marker: marker.into(),
            older: all().collect(),
            mpi_library: None,
        }
    }

    pub fn look(&mut self) {
        if self.mpi_library.is_none() {
            let mut newer = all().filter(|process| !self.older.contains(process));
            self.mpi_library = newer.find_map(|process| self.library_of(&process));
        }
    }

    fn library_of(&self, process: &OsString) -> Option<PathBuf> {
        let read = |file| fs::read(Path::new("/proc").join(process).join(file)).ok();
        let marker = self.marker.as_os_str().as_bytes();
        (read("environ")?.split(|byte| *byte == 0)).find(|entry| entry.ends_with(marker))?;
        mpi_library_in(&String::from_utf8_lossy(&read("maps")?)).map(Into::into)
    }
}

fn all() -> impl Iterator<Item = OsString> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name())
}

/// Python wheels add a hash to the names of the libraries that they bundle.
fn mpi_library_in(maps: &str) -> Option<&str> {
    let names = [
        "libmpi",
        "libmpich",
        "libmpi_cray",
        "libmpi_gnu",
        "libmpi_intel",
        "libmpi_nvidia",
        "libmpi_ibm",
    ];
    let mut paths = maps
        .lines()
        .filter_map(|line| Some(&line[line.find('/')?..]));
    paths.find(|path| {
        let file = path.rsplit('/').next().unwrap_or_default();
        let stem = file.split(['.', '-']).next().unwrap_or_default();
        file.contains(".so")
            && names.contains(&stem.trim_end_matches(|c: char| c == '_' || c.is_ascii_digit()))
    })
}

/// Tells the families apart by the text that `MPI_Get_library_version` returns, without loading the file.
pub fn mpi_name(library: &Path) -> Option<&'static str> {
    let contents = fs::read(library).ok()?;
    let contents = String::from_utf8_lossy(&contents);
    // Those built from MPICH mention it too.
    let families = [
        ("Intel(R) MPI Library", "Intel MPI"),
        ("CRAY MPICH", "Cray MPICH"),
        ("MVAPICH", "MVAPICH"),
        ("MPICH Version", "MPICH"),
        ("Open MPI v", "Open MPI"),
    ];
    let found = families.iter().find(|(text, _)| contents.contains(text));
    found.map(|(_, name)| *name)
}

#[cfg(test)]
mod tests {
    use super::mpi_library_in;

    #[test]
    fn only_an_mpi_library_itself_is_taken_for_one() {
        for (path, is_mpi) in [
            ("/my env/lib/libmpi.so.12.6.1", true),
            ("/usr/lib/libmpich.so.12", true),
            ("/venv/app.libs/libmpi-4f2a91c3.so.12", true),
            ("/opt/cray/lib/libmpi_gnu_123.so.12", true),
            ("/usr/lib/libmpir.so.23", false),
            ("/usr/lib/libmpi_mpifh.so.40", false),
        ] {
            let maps = format!("7f00-7f10 rw-p 0 00:00 0\n7f10-7f20 r-xp 0 08:01 42    {path}\n");
            assert_eq!(mpi_library_in(&maps), is_mpi.then_some(path));
        }
    }
}

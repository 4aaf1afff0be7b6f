//! Finds the Open MPI to examine: its launcher, and the library that belongs to it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};

use super::ompi_info::OmpiInfo;
use super::programs;
use crate::present::terminal;
use crate::process;

/// The library's name from Open MPI 3.0 to 5.0. Trying it first spares reading whole folders.
const USUAL_LIBRARY: &str = "libmpi.so.40";

/// What MPICH and the MPIs built from it (Intel, MVAPICH, Cray) have in its place.
const MPICH_LIBRARIES: [&str; 2] = ["libmpi.so.12", "libmpich.so.12"];

/// The highest number in those names. Open MPI's have been higher since 2.0.
const MPICH_NUMBER: u32 = 12;

pub struct OpenMpi {
    pub mpirun: PathBuf,
    pub library: PathBuf,
}

impl OpenMpi {
    /// The installation under `prefix`, or else the one whose `mpirun` is first on `PATH`.
    pub fn find(prefix: Option<&Path>) -> Result<Self> {
        let mpirun = match prefix {
            // Debian's plain `mpirun` is a link that may lead to MPICH.
            Some(prefix) => ["bin/mpirun.openmpi", "bin/mpirun"]
                .iter()
                .find_map(|name| which::which(prefix.join(name)).ok())
                .with_context(|| {
                    format!("no Open MPI in {}: it has no bin/mpirun", prefix.display())
                })?,
            None => which::which("mpirun").ok().context(
                "no Open MPI found: there is no mpirun on PATH. \
                 Load its module or environment, or pass --prefix DIR",
            )?,
        };
        Self::of_launcher(mpirun)
    }

    /// Whether this is MPICH's launcher.
    pub fn is_hydra(mpirun: &Path) -> bool {
        let target = mpirun.canonicalize().unwrap_or_default();
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        name.contains("hydra") || name.contains("mpich")
    }

    /// The installation that this `mpirun` belongs to.
    pub fn of_launcher(mpirun: PathBuf) -> Result<Self> {
        let target = mpirun.canonicalize()?;
        let hydra = Self::is_hydra(&mpirun);
        let folders = || library_folders(&target).chain(library_folders(&mpirun));
        if !hydra && let Some(library) = folders().find_map(library_in) {
            return Ok(Self { mpirun, library });
        }
        let has_mpich = |folder: PathBuf| {
            MPICH_LIBRARIES
                .iter()
                .any(|name| folder.join(name).exists())
        };
        if hydra || folders().any(has_mpich) {
            bail!(
                "{} belongs to MPICH or an MPI built from it, and this command examines only Open MPI. \
                 Put Open MPI first on PATH, or pass --prefix DIR",
                mpirun.display()
            );
        }
        // A wrapper script, such as NVHPC's, stands apart from the installation that it starts.
        let library = named_by_neighbours(&mpirun).or_else(on_library_path).with_context(|| {
            format!(
                "found {} but no libmpi beside it or on LD_LIBRARY_PATH, and no ompi_info or mpicc beside it names one. \
                 Pass --prefix DIR for an Open MPI 4 or 5 with shared libraries",
                mpirun.display()
            )
        })?;
        Ok(Self { mpirun, library })
    }

    /// Like [`Self::find`], for starting a job, with a warning if programs may get another library.
    pub fn find_for_job(prefix: Option<&Path>) -> Result<Self> {
        let open_mpi = Self::find(prefix)?;
        if process::is_first_of_hydra() {
            terminal::warn(&format!(
                "the launcher is MPICH's, whose jobs this command cannot examine. \
                 Each process answers for {} instead",
                open_mpi.mpirun.display()
            ));
        }
        if let Some(other) = on_library_path()
            .filter(|other| other.canonicalize().ok() != open_mpi.library.canonicalize().ok())
        {
            terminal::warn(&format!(
                "LD_LIBRARY_PATH offers programs {}, from another installation than {}. \
                 The answer is for the library that belongs to that mpirun",
                other.display(),
                open_mpi.mpirun.display()
            ));
        }
        Ok(open_mpi)
    }
}

/// The library for a rank of someone else's job: that of its launcher, which need not be on `PATH`.
pub fn library_for_rank(prefix: Option<&Path>) -> Result<PathBuf> {
    if prefix.is_some() {
        return Ok(OpenMpi::find(prefix)?.library);
    }
    let announced = env::var_os("OMPI_LIBDIR_LOC").and_then(|folder| library_in(folder.into()));
    let of_launcher = || library_folders(&process::launcher_program()?).find_map(library_in);
    match announced.or_else(of_launcher) {
        Some(library) => Ok(library),
        None => OpenMpi::find(None)
            .map(|open_mpi| open_mpi.library)
            .or_else(|error| on_library_path().ok_or(error)),
    }
}

/// The library folders of the prefix that holds `bin/program`.
fn library_folders(program: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let prefix = program.ancestors().nth(2).unwrap_or(program);
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    ["lib", "lib64", &multiarch]
        .map(|folder| prefix.join(folder))
        .into_iter()
}

/// Open MPI's `libmpi.so.NUMBER` in this folder.
fn library_in(folder: PathBuf) -> Option<PathBuf> {
    let usual = folder.join(USUAL_LIBRARY);
    if usual.exists() {
        return Some(usual);
    }
    let numbered = fs::read_dir(folder).ok()?.flatten().filter_map(|entry| {
        let number: u32 = entry
            .file_name()
            .to_str()?
            .strip_prefix("libmpi.so.")?
            .parse()
            .ok()?;
        (number > MPICH_NUMBER).then(|| (number, entry.path()))
    });
    numbered.max().map(|(_, library)| library)
}

/// Asks the `ompi_info` and then the `mpicc` beside `mpirun`, which are wrapped in the same way.
fn named_by_neighbours(mpirun: &Path) -> Option<PathBuf> {
    let by_ompi_info = || library_in(OmpiInfo::beside(mpirun).ok()?.library_folder().ok()?);
    by_ompi_info().or_else(|| {
        let mut mpicc = programs::command(&programs::beside(mpirun, "mpicc")?);
        let folders =
            String::from_utf8(mpicc.arg("--showme:libdirs").output().ok()?.stdout).ok()?;
        folders
            .split_whitespace()
            .find_map(|folder| library_in(folder.into()))
    })
}

fn on_library_path() -> Option<PathBuf> {
    env::split_paths(&env::var_os("LD_LIBRARY_PATH")?).find_map(library_in)
}

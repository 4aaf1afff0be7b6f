//! Finds the Open MPI to examine: its launcher, and the library that belongs to it.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::present::terminal;
use crate::process;

/// The same in every Open MPI from 3.0 to 5.0.
const LIBRARY: &str = "libmpi.so.40";

/// What MPICH and the MPIs built from it (Intel, MVAPICH, Cray) have in its place.
const MPICH_LIBRARIES: [&str; 2] = ["libmpi.so.12", "libmpich.so.12"];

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
        let target = mpirun.canonicalize()?;
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let hydra = name.contains("hydra") || name.contains("mpich");
        let beside =
            |library| find_beside(&target, library).or_else(|| find_beside(&mpirun, library));
        if !hydra && let Some(library) = beside(LIBRARY) {
            return Ok(Self { mpirun, library });
        }
        if hydra
            || MPICH_LIBRARIES
                .into_iter()
                .any(|name| beside(name).is_some())
        {
            bail!(
                "{} belongs to MPICH or an MPI built from it, and this command examines only Open MPI. \
                 Put Open MPI first on PATH, or pass --prefix DIR",
                mpirun.display()
            );
        }
        // A site's wrapper script stands apart from the installation that it starts.
        let library = on_library_path().with_context(|| {
            format!(
                "found {} but no {LIBRARY} beside it or on LD_LIBRARY_PATH. \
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
    let announced = || {
        Some(Path::new(&env::var_os("OMPI_LIBDIR_LOC")?).join(LIBRARY)).filter(|path| path.exists())
    };
    let of_launcher = || find_beside(&process::launcher_program()?, LIBRARY);
    match (
        prefix,
        OpenMpi::find(prefix).map(|open_mpi| open_mpi.library),
    ) {
        (Some(_), found) => found,
        (None, found) => announced()
            .or_else(of_launcher)
            .map_or(found, Ok)
            .or_else(|error| on_library_path().ok_or(error)),
    }
}

/// Looks for `library` in the library folders of the prefix that holds `bin/program`.
fn find_beside(program: &Path, library: &str) -> Option<PathBuf> {
    let prefix = program.parent()?.parent()?;
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    ["lib", "lib64", &multiarch]
        .iter()
        .map(|folder| prefix.join(folder).join(library))
        .find(|path| path.exists())
}

fn on_library_path() -> Option<PathBuf> {
    env::split_paths(&env::var_os("LD_LIBRARY_PATH")?)
        .map(|folder| folder.join(LIBRARY))
        .find(|path| path.exists())
}

//! The Open MPI builds: those of `tests/scripts/fetch-builds`, and the distribution's.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::paths::in_bundle;
use crate::{cache, root, skip};

/// conda-forge's CUDA build of Open MPI 5.0, with UCX, libfabric, Python and mpi4py.
pub const CONDA_5: &str = "conda-5.0.10";
/// conda-forge's CUDA build of Open MPI 4.1, with UCX.
pub const CONDA_4: &str = "conda-4.1.6";
/// The distribution's Open MPI and UCX, both without CUDA.
pub const DEBIAN: &str = "debian";

#[derive(Debug, Clone)]
pub struct Build {
    pub name: String,
    pub prefix: PathBuf,
}

/// The folder that `tests/scripts/fetch-builds NAME` filled; skips the test if there is none.
pub fn fetched(name: &str) -> Option<PathBuf> {
    let builds =
        env::var_os("OMPI_CUDA_AWARE_BUILDS").map_or(root().join("target/builds"), PathBuf::from);
    let folder = builds.join(name);
    if !folder.join(".complete").exists() {
        return skip(&format!("no {name}; tests/scripts/fetch-builds gets it"));
    }
    folder.canonicalize().ok()
}

impl Build {
    /// Skips the test if that build is not on this machine.
    pub fn find(name: &str) -> Option<Self> {
        let prefix = match name {
            // Even where the machine has one, since no program has been compiled for it.
            DEBIAN if in_bundle() => return skip("the bundle holds no debian build"),
            DEBIAN if Path::new("/usr/bin/mpicc.openmpi").exists() => "/usr".into(),
            DEBIAN => return skip("no openmpi-bin and libopenmpi-dev packages"),
            _ => fetched(name)?,
        };
        Some(Self {
            name: name.into(),
            prefix,
        })
    }

    /// Whether the prefix is the root of another system, which its jobs enter.
    pub fn is_whole_system(&self) -> bool {
        self.prefix.join("etc/os-release").exists()
    }

    /// One of the build's programs, such as `mpirun` or `ompi_info`.
    pub fn program(&self, name: &str) -> PathBuf {
        // Debian's plain names are alternatives, which may lead to MPICH.
        let unambiguous = self.prefix.join(format!("bin/{name}.openmpi"));
        if unambiguous.exists() {
            unambiguous
        } else {
            self.prefix.join("bin").join(name)
        }
    }

    /// Where the build keeps its own components.
    pub fn component_folder(&self) -> PathBuf {
        match self.name.as_str() {
            DEBIAN => format!(
                "/usr/lib/{}-linux-gnu/openmpi/lib/openmpi3",
                env::consts::ARCH
            )
            .into(),
            _ => self.prefix.join("lib/openmpi"),
        }
    }

    /// Where the build keeps its parameter files.
    pub fn configuration_folder(&self) -> PathBuf {
        match self.name.as_str() {
            DEBIAN => "/etc/openmpi".into(),
            _ => self.prefix.join("etc"),
        }
    }

    /// One of the build's components, UCX modules or libraries, by file name.
    pub fn library(&self, name: &str) -> PathBuf {
        [
            self.component_folder(),
            self.prefix.join("lib/ucx"),
            self.prefix.join("lib"),
        ]
        .into_iter()
        .map(|folder| folder.join(name))
        .find(|path| path.exists())
        .unwrap_or_else(|| panic!("{} has no {name}", self.name))
    }

    /// Compiles a C file of the checkout, or all those of a folder, with this build's `mpicc`, once.
    /// Only a change to them, to a header beside them or to the flags compiles them again.
    pub fn compile(&self, source: &str, flags: &[&str]) -> PathBuf {
        let source = root().join(source);
        let name = source.file_stem().unwrap();
        let is_kind = |file: &Path, kind| file.extension().is_some_and(|own| own == kind);
        let is_compiled = |file: &Path| file.starts_with(&source) && !is_kind(file, "h");
        let mut sources = cache::files_in(source.ancestors().find(|path| path.is_dir()).unwrap());
        sources.retain(|file| is_kind(file, "h") || is_kind(file, "c") && is_compiled(file));
        // A program finds its libraries under the prefix, except in the bundle, whose prefixes move.
        let build = if in_bundle() {
            Path::new(&self.name)
        } else {
            &self.prefix
        };
        let folder = cache::compiled(&sources, (build, name, flags), |folder| {
            let mut mpicc = Command::new(self.program("mpicc"));
            // conda's wrapper would ask for conda's own compiler.
            mpicc.env("OMPI_CC", env::var_os("CC").unwrap_or("cc".into()));
            mpicc
                .current_dir(root())
                .args(["-g", "-Wall", "-Wextra", "-Werror", "-pthread"]);
            mpicc
                .args(sources.iter().filter(|file| is_compiled(file)))
                .arg("-o")
                .arg(folder.join(name))
                .args(flags)
                .arg("-ldl");
            mpicc
        });
        folder.join(name)
    }
}

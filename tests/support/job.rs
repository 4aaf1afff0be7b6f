//! A build and its settings, ready to run programs.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use tempfile::TempDir;

use crate::settings::Ucx;
use crate::{Build, CONDA_4, CONDA_5, DEBIAN, DriverCall, Output, Probe, Settings};
use crate::{builds, command, driver, fallback, has_real_gpu, plugin, root, say, skip};

/// Some systems forbid user namespaces, and some lack `ip`.
static SANDBOX_FAILURE: LazyLock<Option<String>> = LazyLock::new(|| {
    if has_real_gpu() {
        return None;
    }
    let trial = Command::new(root().join("tests/scripts/sandbox"))
        .args(["--", "true"])
        .output()
        .unwrap();
    let failed = !trial.status.success();
    failed.then(|| String::from_utf8_lossy(&trial.stderr).trim().into())
});

/// Each run starts in the job's home folder with nothing inherited but `PATH`, in a fresh
/// `tests/scripts/sandbox`. One that outlasts its deadline is killed, and fails the test.
pub struct Job {
    pub build: Build,
    pub settings: Settings,
    name: String,
    folder: TempDir,
    environment: BTreeMap<OsString, OsString>,
    sandbox_options: Vec<OsString>,
    deadline: Duration,
}

impl Job {
    /// `None` skips the test: the build is missing, or a real GPU stands where the simulator must.
    pub fn new(build: &str, settings: &str) -> Option<Self> {
        let mut job = Self {
            build: Build::find(build)?,
            settings: Settings::parse(settings),
            name: format!("{build} {settings}"),
            // Short, since Open MPI puts sockets under it.
            folder: TempDir::with_prefix("job").unwrap(),
            environment: BTreeMap::new(),
            sandbox_options: Vec::new(),
            deadline: Duration::from_secs(120),
        };
        if job.settings.needs_simulator && has_real_gpu() {
            say(&format!("skipped on a real GPU: {}", job.name));
            return None;
        }
        if let Some(complaint) = &*SANDBOX_FAILURE {
            return skip(&format!(
                "tests/scripts/sandbox does not work here: {complaint}"
            ));
        }
        job.furnish_home()?;
        job.alter_build();
        let libraries = [job.relocate(), job.provide_driver()?, job.provide_ucx()?].concat();
        if !libraries.is_empty() {
            job.set("LD_LIBRARY_PATH", env::join_paths(libraries).unwrap());
        }
        let inherited = env::var_os("PATH").unwrap_or_default();
        let ours = [
            job.build.prefix.join("bin"),
            command().parent().unwrap().into(),
        ];
        job.set(
            "PATH",
            env::join_paths(ours.into_iter().chain(env::split_paths(&inherited))).unwrap(),
        );
        // Tests run side by side, with more ranks than cores.
        job.set("OMPI_MCA_mpi_yield_when_idle", "1");
        // UCX 1.22 would spin for 50 ms at each function that it patches. An older one warns of
        // the variable.
        if [CONDA_4, CONDA_5].contains(&build) || job.settings.ucx == Ucx::Cuda {
            job.set("UCX_MEM_BISTRO_GRACE_DURATION", "0");
        }
        for (name, value) in job.settings.environment.clone() {
            job.set(name, value);
        }
        Some(job)
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.environment.insert(name.into(), value.into());
    }

    pub fn unset(&mut self, name: impl AsRef<OsStr>) {
        self.environment.remove(name.as_ref());
    }

    pub fn set_deadline(&mut self, deadline: Duration) {
        self.deadline = deadline;
    }

    /// Makes the job see a file with these contents at `path`.
    pub fn put(&mut self, path: impl Into<OsString>, contents: impl AsRef<[u8]>) {
        let file = self
            .folder
            .path()
            .join(format!("put-{}", self.sandbox_options.len()));
        fs::write(&file, contents).unwrap();
        self.sandbox_options
            .extend(["--put".into(), file.into(), path.into()]);
    }

    /// Makes the job see no file at `path`.
    pub fn hide(&mut self, path: impl Into<OsString>) {
        self.sandbox_options.extend(["--hide".into(), path.into()]);
    }

    /// Holds `.openmpi/components` and `.openmpi/mca-params.conf`; removed with the job.
    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// See [`Build::compile`].
    pub fn compile(&self, source: &str, flags: &[&str]) -> PathBuf {
        self.build.compile(source, flags)
    }

    /// Runs a program by itself: an MPI program is then a singleton. The build's programs and
    /// `ompi-cuda-info` are on `PATH`.
    #[track_caller]
    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Output {
        let program = program.as_ref();
        let mut command = self.launcher();
        command.arg(program).args(arguments);
        let description = format!(
            "[{}] {} {}",
            self.name,
            program.display(),
            arguments.join(" ")
        );
        let output = Output::of(command, description);
        assert!(
            output.elapsed < self.deadline,
            "killed at its deadline: {output}"
        );
        output
    }

    /// Runs a program under `mpirun`, with the settings' number of ranks.
    #[track_caller]
    pub fn mpirun(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Output {
        let ranks = self.settings.ranks.to_string();
        let options = [
            "--allow-run-as-root",
            "--oversubscribe",
            "--bind-to",
            "none",
            "-n",
            &ranks,
        ];
        let program = [program.as_ref().to_str().unwrap()];
        self.run(
            self.build.program("mpirun"),
            &[&options[..], &program, arguments].concat(),
        )
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> Output {
        self.run("bash", &["-c", script])
    }

    /// Runs `ompi-cuda-info`. See also [`Self::application_options`].
    #[track_caller]
    pub fn command(&self, arguments: &[&str]) -> Output {
        self.run(command(), arguments)
    }

    /// The settings' thread level and context, as options of the probe and of `ompi-cuda-info`.
    pub fn application_options(&self) -> [&'static str; 4] {
        [
            "--thread-level",
            self.settings.thread_level,
            "--context",
            self.settings.context,
        ]
    }

    /// Runs `tests/programs/probe.c` under `mpirun`. The job may have failed: see its `output`.
    #[track_caller]
    pub fn probe(&self) -> Probe {
        let probe = self.compile("tests/programs/probe.c", &[]);
        Probe {
            output: self.mpirun(probe, &self.application_options()),
        }
    }

    /// Who has called `cuInit` or created a context, in all of this job's runs so far.
    pub fn driver_calls(&self) -> Vec<DriverCall> {
        let log = fs::read_to_string(self.folder.path().join("driver.log")).unwrap_or_default();
        log.lines().map(DriverCall::parse).collect()
    }

    /// A command to which the program and its arguments are still to be added.
    pub(crate) fn launcher(&self) -> Command {
        let mut launcher = Command::new("timeout");
        launcher
            .arg("--kill-after=3")
            .arg(self.deadline.as_secs_f32().to_string());
        launcher.args(["prlimit", "--core=0:"]);
        if !has_real_gpu() {
            launcher
                .arg(root().join("tests/scripts/sandbox"))
                .args(&self.sandbox_options)
                .arg("--");
        }
        if self.build.is_whole_system() {
            launcher
                .arg(root().join("tests/scripts/enter-system"))
                .arg(&self.build.prefix);
        }
        // Set last, so that a test's PATH or LD_PRELOAD reaches only the program under test.
        launcher.args(["env", "-i"]).current_dir(self.home());
        for (name, value) in &self.environment {
            launcher.arg([name.as_os_str(), value].join(OsStr::new("=")));
        }
        launcher
    }

    fn furnish_home(&mut self) -> Option<()> {
        let (configuration, temporary) =
            (self.home().join(".openmpi"), self.folder.path().join("tmp"));
        fs::create_dir_all(configuration.join("components")).unwrap();
        fs::create_dir(&temporary).unwrap();
        for name in self.settings.plugin_names {
            symlink(plugin(), configuration.join("components").join(name)).unwrap();
        }
        if !self.settings.plugin_names.is_empty() {
            let link = configuration
                .join("components")
                .join(fallback().file_name().unwrap());
            symlink(fallback(), link).unwrap();
        }
        for name in &self.settings.from_debian {
            symlink(
                Build::find(DEBIAN)?.library(name),
                configuration.join("components").join(name),
            )
            .unwrap();
        }
        if !self.settings.user_file.is_empty() {
            fs::write(
                configuration.join("mca-params.conf"),
                &self.settings.user_file,
            )
            .unwrap();
        }
        self.set("HOME", self.home());
        self.set("TMPDIR", temporary);
        Some(())
    }

    fn alter_build(&mut self) {
        let Settings {
            absent,
            broken,
            override_file,
            ucx,
            ..
        } = self.settings.clone();
        // What is absent from a borrowed UCX is simply not borrowed.
        for name in absent.iter().filter(|_| ucx != Ucx::Cuda) {
            self.hide(self.build.library(name));
        }
        for name in broken {
            self.put(self.build.library(&name), "not a library\n".repeat(8));
        }
        if !override_file.is_empty() {
            let folder = self.build.configuration_folder();
            self.put(
                folder.join("openmpi-mca-params-override.conf"),
                override_file,
            );
        }
    }

    /// Tells a build that `tests/scripts/bundle` moved where it now is. Returns the folders for
    /// `LD_LIBRARY_PATH`.
    fn relocate(&mut self) -> Vec<PathBuf> {
        let prefix = self.build.prefix.clone();
        if !prefix.join(".relocated").exists() {
            return vec![];
        }
        for name in ["OPAL_PREFIX", "PMIX_PREFIX", "PRTE_PREFIX"] {
            self.set(name, &prefix);
        }
        self.set("UCX_MODULE_DIR", prefix.join("lib/ucx"));
        vec![prefix.join("lib")]
    }

    /// Returns the folders for `LD_LIBRARY_PATH`.
    fn provide_driver(&mut self) -> Option<Vec<PathBuf>> {
        if has_real_gpu() {
            // A scheduler may have granted only some of the GPUs.
            if let Some(granted) = env::var_os("CUDA_VISIBLE_DEVICES") {
                self.set("CUDA_VISIBLE_DEVICES", granted);
            }
            // There is no sandbox, and the machine may have no other interface.
            self.set("OMPI_MCA_btl_tcp_if_include", "lo");
            let inherited = env::var_os("LD_LIBRARY_PATH");
            return Some(inherited.iter().flat_map(env::split_paths).collect());
        }
        let settings = self.settings.clone();
        let gpus = settings.gpus.to_string();
        let mut options = Vec::new();
        if let Some(release) = &settings.kernel_module {
            options.extend(["--kernel-module", release]);
        }
        // Even with none, this makes /dev private, which NVIDIA's libcuda would write to.
        options.extend(match settings.other_device {
            Some(node) => vec!["--gpus", "0", "--device", node],
            None => vec!["--gpus", &gpus],
        });
        self.sandbox_options
            .extend(options.into_iter().map(OsString::from));
        driver::INSTALLED.iter().for_each(|file| self.hide(file));
        self.set("SIM_CUDA_DEVICES", &gpus);
        self.set("SIM_CUDA_LOG", self.folder.path().join("driver.log"));
        Some(match settings.driver {
            _ if settings.real_driver => vec![builds::fetched("cuda-compat")?.join("cuda-compat")],
            Some(variant) => vec![driver::simulated(&variant)],
            None => vec![],
        })
    }

    /// Returns the folders for `LD_LIBRARY_PATH`.
    fn provide_ucx(&mut self) -> Option<Vec<PathBuf>> {
        let replaceable = self.build.name == DEBIAN;
        assert!(
            replaceable || self.settings.ucx == Ucx::Own,
            "conda's builds find their UCX by RPATH"
        );
        Some(match self.settings.ucx {
            Ucx::Own => vec![],
            Ucx::SingleThreaded => vec![builds::fetched("st-ucx")?.join("lib")],
            Ucx::Cuda => vec![self.borrow_ucx(&builds::fetched(CONDA_5)?.join("lib"))],
        })
    }

    /// Links to conda's UCX alone: its whole library folder would bring its Open MPI along.
    fn borrow_ucx(&mut self, libraries: &Path) -> PathBuf {
        let folder = self.folder.path().join("lib");
        fs::create_dir_all(folder.join("ucx")).unwrap();
        let core = [
            "libucp.so.0",
            "libuct.so.0",
            "libucs.so.0",
            "libucm.so.0",
            "libcudart.so.12",
        ];
        let modules = [
            "ucx/libuct_cma.so.0",
            "ucx/libuct_cuda.so.0",
            "ucx/libucm_cuda.so.0",
        ];
        for file in core.into_iter().chain(modules) {
            if !self
                .settings
                .absent
                .iter()
                .any(|absent| file.ends_with(absent))
            {
                symlink(libraries.join(file), folder.join(file)).unwrap();
            }
        }
        self.set("UCX_MODULE_DIR", folder.join("ucx"));
        folder
    }
}

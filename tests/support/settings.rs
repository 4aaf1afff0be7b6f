//! The one-line notation for a job's circumstances.

use std::collections::BTreeMap;

/// A settings string, parsed. Words are split as a shell would split them.
///
/// | Word | Meaning |
/// |---|---|
/// | `lower=value` | MCA parameter, in the environment |
/// | `user:lower=value`, `override:lower=value` | the same in the user's file, or the override file |
/// | `UPPER=value` | environment variable |
/// | `--ranks=N` | ranks under `mpirun`; 2 by default |
/// | `--multiple`, `--ctx-after`, `--ctx-never` | thread level and CUDA context of the probe |
/// | `+ucx` | short for `pml=ucx pml_ucx_tls=any pml_ucx_devices=any` |
/// | `+no-plugin`, `+hook-only` | the plugin is not installed, or not under its second name |
/// | `+no-driver`, `+zero-devices` | no GPU, without or with libcuda |
/// | `+gpu-without-driver`, `+stub-driver` | a GPU, with no libcuda or with the toolkit's stub |
/// | `+real-driver` | NVIDIA's own libcuda, which never finds a GPU here |
/// | `+kernel-module=RELEASE` | what `/proc/driver/nvidia` reports; libcuda is 575.57.08 |
/// | `+driver-mismatch` | the kernel module is newer than libcuda, and `cuInit` fails |
/// | `+amd`, `+wsl` | the only device node is AMD's, with no libcuda; or WSL's, with a GPU behind it |
/// | `+no-nvml`, `+no-cuXxx` | the driver lacks NVML, or that function |
/// | `+two-devices`, `+nvlink`, `+cuInit-returns-N` | the simulated driver's other knobs |
/// | `+shm-as-network` | mtl/ofi accepts libfabric's shm provider |
/// | `+cuda-ucx`, `+st-ucx` | Debian's Open MPI on conda's UCX, or on one without `--enable-mt` |
/// | `+without=FILE`, `+no-cudart` | that component, UCX module or library of the build is absent |
/// | `+broken=FILE` | it is there, but does not load |
/// | `+debian=FILE` | that component of Debian's Open MPI is added |
#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub environment: BTreeMap<String, String>,
    pub user_file: String,
    pub override_file: String,
    pub ranks: u32,
    pub thread_level: &'static str,
    pub context: &'static str,
    /// File names under which the plugin is installed.
    pub plugin_names: &'static [&'static str],
    pub gpus: u32,
    /// The device node that stands in place of NVIDIA's.
    pub other_device: Option<&'static str>,
    pub kernel_module: Option<String>,
    pub real_driver: bool,
    /// The simulated driver's variant, or `None` for no driver.
    pub driver: Option<String>,
    pub ucx: Ucx,
    pub absent: Vec<String>,
    pub broken: Vec<String>,
    pub from_debian: Vec<String>,
    /// Whether a machine with a real GPU cannot provide this.
    pub needs_simulator: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Ucx {
    #[default]
    Own,
    Cuda,
    SingleThreaded,
}

const PLUGIN_NAMES: &[&str] = &["mca_hook_cuda_aware.so", "mca_reachable_cuda_aware.so"];

fn shm_as_network() -> std::path::PathBuf {
    let source = [crate::root().join("tests/programs/shm-as-network.c")];
    let folder = crate::cache::compiled(&source, (), |folder| {
        let mut compiler = std::process::Command::new("cc");
        compiler
            .args(["-shared", "-fPIC", "-Wall", "-Werror"])
            .args(&source);
        compiler
            .arg("-o")
            .arg(folder.join("preload.so"))
            .arg("-ldl");
        compiler
    });
    folder.join("preload.so")
}

impl Settings {
    pub fn parse(text: &str) -> Self {
        let mut settings = Self {
            ranks: 2,
            thread_level: "single",
            context: "before",
            plugin_names: PLUGIN_NAMES,
            gpus: 1,
            driver: Some(String::new()),
            ..Self::default()
        };
        for word in shlex::split(text).expect("balanced quotes") {
            settings.apply(&word);
        }
        settings
    }

    fn apply(&mut self, word: &str) {
        match word {
            "--multiple" => self.thread_level = "multiple",
            "--ctx-after" => self.context = "after",
            "--ctx-never" => self.context = "never",
            "+no-plugin" => self.plugin_names = &[],
            "+hook-only" => self.plugin_names = &PLUGIN_NAMES[..1],
            "+cuda-ucx" => self.ucx = Ucx::Cuda,
            "+st-ucx" => self.ucx = Ucx::SingleThreaded,
            "+ucx" => {
                for word in ["pml=ucx", "pml_ucx_tls=any", "pml_ucx_devices=any"] {
                    self.apply(word);
                }
            }
            _ => match word.strip_prefix('+') {
                Some(knob) => self.turn(knob),
                None => self.assign(word),
            },
        }
    }

    fn turn(&mut self, knob: &str) {
        self.needs_simulator = true;
        match knob {
            "no-driver" => (self.gpus, self.driver) = (0, None),
            "gpu-without-driver" => self.driver = None,
            "stub-driver" => self.driver = Some("stub".into()),
            "real-driver" => (self.real_driver, self.driver) = (true, None),
            "driver-mismatch" => {
                self.turn("kernel-module=580.65.06");
                self.turn("cuInit-returns-803");
            }
            "amd" => (self.gpus, self.driver, self.other_device) = (0, None, Some("/dev/kfd")),
            "wsl" => self.other_device = Some("/dev/dxg"),
            "shm-as-network" => self.assign(&format!("LD_PRELOAD={}", shm_as_network().display())),
            "zero-devices" => self.gpus = 0,
            "two-devices" => self.gpus = 2,
            "nvlink" => self.assign("SIM_CUDA_NVLINK=1"),
            "no-cudart" => self.absent.push("libcudart.so.12".into()),
            _ if knob == "no-nvml" || knob.starts_with("no-cu") => self.driver = Some(knob.into()),
            _ => match (knob.split_once('='), knob.strip_prefix("cuInit-returns-")) {
                (Some(("without", file)), _) => self.absent.push(file.into()),
                (Some(("kernel-module", release)), _) => self.kernel_module = Some(release.into()),
                (Some(("broken", file)), _) => self.broken.push(file.into()),
                (Some(("debian", file)), _) => self.from_debian.push(file.into()),
                (_, Some(code)) => self.assign(&format!("SIM_CUDA_INIT_RESULT={code}")),
                _ => panic!("no such setting: +{knob}"),
            },
        }
    }

    fn assign(&mut self, word: &str) {
        let (name, value) = word
            .split_once('=')
            .unwrap_or_else(|| panic!("no such setting: {word}"));
        // peer0 is one of the sandbox's network interfaces.
        self.needs_simulator |= name.starts_with("SIM_CUDA_") || value.contains("peer0");
        if name == "--ranks" {
            self.ranks = value.parse().unwrap();
        } else if let Some(name) = name.strip_prefix("user:") {
            self.user_file += &format!("{name} = {value}\n");
        } else if let Some(name) = name.strip_prefix("override:") {
            self.override_file += &format!("{name} = {value}\n");
            self.needs_simulator = true;
        } else if name.starts_with(char::is_uppercase) {
            self.environment.insert(name.into(), value.into());
        } else {
            self.environment
                .insert(format!("OMPI_MCA_{name}"), value.into());
        }
    }
}

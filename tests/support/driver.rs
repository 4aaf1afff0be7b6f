//! The CUDA driver under the jobs: the machine's own where it has a GPU, else the simulated one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::{cache, root};

/// The release that the simulated driver claims, as does the sandbox's kernel module.
const RELEASE: &str = "575.57.08";

pub fn has_real_gpu() -> bool {
    has_gpu_node(Path::new("/dev"))
}

/// `nvidiactl` is no sign of a GPU: the driver creates it wherever it is run.
pub fn has_gpu_node(devices: &Path) -> bool {
    fs::read_dir(devices).unwrap().flatten().any(|node| {
        let name = node.file_name();
        let minor = name.to_str().and_then(|name| name.strip_prefix("nvidia"));
        minor.is_some_and(|minor| minor.parse::<u32>().is_ok())
    })
}

/// NVIDIA's libraries on a machine that has the driver but no GPU. Jobs must not see them.
pub(crate) static INSTALLED: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let cache = Command::new("/sbin/ldconfig").arg("-p").output().unwrap();
    String::from_utf8_lossy(&cache.stdout)
        .lines()
        .filter_map(|line| Some(PathBuf::from(line.split_once(" => ")?.1)))
        .filter(|path| path.ends_with("libcuda.so.1") || path.ends_with("libnvidia-ml.so.1"))
        .collect()
});

/// The folder holding that variant of the simulated driver; see `tests/sim-driver/build`. As with
/// NVIDIA's, `libcuda.so.1` is a link to a file that is named after the release.
pub fn simulated(variant: &str) -> PathBuf {
    let sources = root().join("tests/sim-driver");
    cache::compiled(&cache::files_in(&sources), (variant, RELEASE), |folder| {
        let script = r#"rm -f "$1"/libcuda.so.1 && "$0" "$1" "$2" && cd "$1" &&
            mv libcuda.so.1 "libcuda.so.$3" && ln -s "libcuda.so.$3" libcuda.so.1"#;
        let mut build = Command::new("bash");
        build.args(["-c", script]).arg(sources.join("build"));
        build.arg(folder).args([variant, RELEASE]);
        build
    })
}

/// A call of `cuInit`, or of a function that creates a context, as the simulated driver logged it.
#[derive(Debug, PartialEq)]
pub struct DriverCall {
    pub function: String,
    /// File name of the library or program that called.
    pub caller: String,
}

impl DriverCall {
    pub(crate) fn parse(line: &str) -> Self {
        let (function, caller) = line.split_once(' ').unwrap();
        Self {
            function: function.into(),
            caller: caller.into(),
        }
    }
}

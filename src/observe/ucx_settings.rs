//! The settings that steer UCX. Most only explain a verdict; some tell what the context cannot.

use crate::origins::in_file;
use facts::{Setting, Source, Version};
use ompi::vars;
use std::collections::BTreeMap;
use std::env::var_os;
use std::path::{Path, PathBuf};

const OF_UCX: [&str; 6] = [
    "UCX_TLS",
    "UCX_MODULES",
    "UCX_MEMTYPE_CACHE",
    "UCX_MEM_CUDA_HOOK_MODE",
    "UCX_PROTO_ENABLE",
    "UCX_MEMTYPE_COPY_ENABLE",
];

/// Open MPI's parameters for pml/ucx, which vanish when it loses.
pub fn of_open_mpi(settings: &mut BTreeMap<String, Setting>) {
    let found = ["pml_ucx_tls", "pml_ucx_devices", "pml_ucx_priority"]
        .into_iter()
        .filter_map(vars::mca);
    for mut setting in found {
        // The lists are synonyms, whose source Open MPI 5.0 misreports.
        if !setting.is_set() && var_os(setting.variable()).is_some() {
            setting.source = Source::Environment;
        }
        settings.insert(setting.name.clone(), setting);
    }
}

/// UCX's own variables, from its files and the environment.
pub fn of_ucx(version: Version, settings: &mut BTreeMap<String, Setting>) {
    for (path, contents) in files()
        .iter()
        .filter_map(|path| Some((path, std::fs::read_to_string(path).ok()?)))
    {
        let found = in_file(path, &contents, |name| OF_UCX.contains(&name));
        settings.extend(found.map(|setting| (setting.name.clone(), setting)));
    }
    for name in OF_UCX {
        settings.extend(vars::environment(name).map(|setting| (name.to_owned(), setting)));
    }
    // Open MPI's context heeds this one first.
    let for_mpi = vars::environment(match version >= Version(1, 9, 0) {
        true => "MPI_UCX_TLS",
        false => "UCX_MPI_TLS",
    });
    settings.extend(for_mpi.map(|setting| ("UCX_TLS".to_owned(), setting)));
}

/// In the order that UCX reads them; the last one wins.
fn files() -> Vec<PathBuf> {
    let beside = loader::loaded_path("libucs.so")
        .and_then(|path| Some(Path::new(path.to_str().ok()?).parent()?.join("../etc/ucx")));
    let from = |variable| var_os(variable).map(PathBuf::from);
    let folders = [
        Some("/etc/ucx".into()),
        beside,
        from("HOME"),
        from("UCX_CONFIG_DIR"),
        Some(".".into()),
    ];
    folders
        .into_iter()
        .flatten()
        .map(|folder| folder.join("ucx.conf"))
        .collect()
}

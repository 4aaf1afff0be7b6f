//! The settings that steer UCX. Most only explain a verdict; some tell what the context cannot.

use crate::{config_files, ucx_config};
use facts::Map;
use facts::{Setting, Source, Version, parse_flag};
use loader::Library;
use ompi::vars;
use std::env::var_os;
use std::ffi::CString;
use std::path::{Path, PathBuf};

/// Read for each context, and so also under a name that is for Open MPI's contexts alone.
const OF_CONTEXT: [&str; 7] = [
    "UCX_TLS",
    "UCX_ACC_DEVICES",
    "UCX_SHM_DEVICES",
    "UCX_PROTO_ENABLE",
    "UCX_PROTOS",
    "UCX_MEMTYPE_COPY_ENABLE",
    "UCX_RCACHE_ENABLE",
];

/// Read once for the process.
const OF_PROCESS: [&str; 7] = [
    "UCX_MODULES",
    "UCX_MEMTYPE_CACHE",
    "UCX_MEM_EVENTS",
    "UCX_MEM_CUDA_HOOK_MODE",
    "UCX_MEM_MMAP_HOOK_MODE",
    "UCX_MEM_MALLOC_HOOKS",
    "UCX_MEM_MALLOC_RELOC",
];

/// Each of those names contains one of these, which are fewer to search for.
const PARTS_OF_NAMES: [&str; 8] = [
    "_TLS",
    "_DEVICES",
    "_PROTOS",
    "_PROTO_ENABLE",
    "_MEMTYPE_C",
    "_RCACHE_ENABLE",
    "_MODULES",
    "UCX_MEM_",
];

const READS_FILES: Version = Version(1, 11, 0);
/// Before this release the names for Open MPI are `UCX_MPI_*`, not `MPI_UCX_*`.
const PREFIX_COMES_FIRST: Version = Version(1, 9, 0);
/// `ucp_config_print` cuts a value off a little above this length (`parser.c`, UCX 1.19).
const PRINTED_IN_FULL: usize = 120;

/// Open MPI's parameters for pml/ucx, which vanish when it loses.
pub fn of_open_mpi(settings: &mut Map<String, Setting>) {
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

/// UCX's own settings, each under its usual name even where it was given as `MPI_UCX_*`.
///
/// A name for Open MPI beats the usual one, and for each the environment beats the files
/// (`ucs_config_parser_fill_opts`, UCX 1.19). A value from the environment is taken as it is.
/// Where a file names a setting, only UCX knows whether that line counts, so it is asked. That
/// takes a while, and most jobs have no such line.
pub fn of_ucx(ucp: &Library, version: Version, settings: &mut Map<String, Setting>) {
    let mut lines = Vec::new();
    if version >= READS_FILES {
        for path in files() {
            lines.append(&mut config_files::of_ucx(&path, &PARTS_OF_NAMES));
        }
    }
    let mut context_settings = None;
    for usual in OF_CONTEXT.into_iter().chain(OF_PROCESS) {
        let is_of_context = OF_CONTEXT.contains(&usual);
        let mut ask = || match is_of_context {
            true => {
                let all = context_settings.get_or_insert_with(|| ucx_config::of_context(ucp));
                let mut lines = all.as_ref()?.lines();
                let value = lines.find_map(|line| line.strip_prefix(usual)?.strip_prefix('='));
                value.map(String::from)
            }
            false => match usual.strip_prefix("UCX_MEM_") {
                Some(name) => ucx_config::of_memory_hooks(ucp, &CString::new(name).ok()?),
                None => ucx_config::of_process(ucp, &CString::new(&usual[4..]).ok()?),
            },
        };
        let mut given_as = |name: &str| {
            vars::environment(name).or_else(|| {
                lines.iter().find(|line| line.name == name)?;
                let value = ask()?;
                let counts = |line: &&Setting| line.name == name && agree(&line.value, &value);
                lines.iter().rfind(counts).cloned()
            })
        };
        let for_mpi = is_of_context.then(|| match version >= PREFIX_COMES_FIRST {
            true => ["MPI_", usual].concat(),
            false => ["UCX_MPI_", &usual[4..]].concat(),
        });
        let found = for_mpi.and_then(|name| given_as(&name));
        if let Some(setting) = found.or_else(|| given_as(usual)) {
            settings.insert(usual.into(), setting);
        }
    }
}

/// The first line of a `ucx.conf` with quotes or a `#` comment, which UCX takes for part of the value.
pub fn doubtful_line() -> Option<Setting> {
    let is_doubtful = |line: &Setting| line.value.contains(['#', '"', '\'']);
    files().iter().find_map(|path| {
        let lines = config_files::of_ucx(path, &["UCX_"]);
        lines.into_iter().find(is_doubtful)
    })
}

/// Whether a value as it was written is the one that UCX prints, in its own spelling and order.
fn agree(written: &str, printed: &str) -> bool {
    let covers = |list: &str, other: &str| {
        let is_listed = |word: &str| {
            list.split([',', '|'])
                .any(|own| own.eq_ignore_ascii_case(word))
        };
        let mut words = other.split([',', '|']);
        words.all(|word| word.is_empty() || is_listed(word))
    };
    match parse_flag(written) {
        Some(flag) => parse_flag(printed) == Some(flag),
        None if printed.len() > PRINTED_IN_FULL => written.starts_with(printed),
        None => covers(written, printed) && covers(printed, written),
    }
}

/// In the order that UCX reads them (`ucs_config_parse_config_files`, 1.19); the last one wins.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_of_a_file_misses_no_name() {
        for name in OF_CONTEXT.into_iter().chain(OF_PROCESS) {
            assert!(
                PARTS_OF_NAMES.iter().any(|part| name.contains(part)),
                "{name}"
            );
        }
    }
}

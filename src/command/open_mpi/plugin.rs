//! Whether the plugin is installed, and whether the user's jobs load it.
//!
//! This asks the Open MPI that is running in this rank, since `mpirun` can give its ranks another
//! search path than `ompi_info` has.

use std::ffi::c_void;
use std::path::Path;

use facts::{Setting, Source};
use ompi::abi::oca_component;
use ompi::{host, vars};

use crate::protocol::{Application, Plugin, PluginState};

/// The file of the hook component.
pub const PLUGIN_NAME: &str = "mca_hook_cuda_aware.so";

/// Each with the values, other than false, that ask nothing of the plugin.
const PARAMETERS: [(&str, &[&str]); 6] = [
    ("mpi_require_cuda_support", &[]),
    ("mpi_display_cuda_support", &[]),
    ("mpi_cuda_fallback", &["none"]),
    ("mpi_warn_on_missing_cuda", &["auto"]),
    ("mpi_explain_cuda_crash", &[]),
    ("hook_cuda_aware_verbose", &[]),
];

/// Finds nothing unless Open MPI has registered its MCA variables.
pub fn plugin_state(application: &Application) -> PluginState {
    let settings = users_settings(application);
    let setting = |name: &str| settings.iter().find(|setting| setting.name == name);
    let asks_for_plugin = |(name, neutral): (&str, &[&str])| {
        let setting = setting(name)?;
        let value = setting.value.split('#').next()?.trim().to_lowercase();
        let is_neutral = value.is_empty() || neutral.contains(&value.as_str());
        (!is_neutral && facts::parse_flag(&value) != Some(false)).then(|| setting.clone())
    };
    PluginState {
        installed: installed(setting("hook")),
        parameters: PARAMETERS.into_iter().filter_map(asks_for_plugin).collect(),
    }
}

fn installed(hooks: Option<&Setting>) -> Option<Plugin> {
    let search_path = vars::mca("mca_base_component_path")?;
    let folders = vars::component_folders(&search_path.value);
    // Open MPI adds each suffix to the bare name (dl_dlopen_module.c, 4.1.6 and 5.0.10). Our .deb
    // relies on that.
    let suffixes = vars::mca("dl_dlopen_filename_suffixes").map_or(".so".into(), |list| list.value);
    let bare_name = PLUGIN_NAME.trim_end_matches(".so");
    let mut files = folders.iter().flat_map(|folder| {
        suffixes
            .split(',')
            .map(move |suffix| format!("{folder}/{bare_name}{suffix}"))
    });
    let searched = files.find(|file| Path::new(file).exists());
    let usual = || {
        vars::first_file(
            vars::component_folders("SYS_DEFAULT:USER_DEFAULT"),
            PLUGIN_NAME,
        )
    };
    let path = searched.clone().or_else(usual)?;

    let version = version_of(&path);
    let dlopen = vars::mca("mca_base_component_disable_dlopen");
    // SAFETY: a pointer, which is null in a build without dlopen (dl_base_open.c, 4.1.6 and 5.0.10).
    let has_dlopen =
        unsafe { host::read::<*const c_void>(c"opal_dl") }.is_none_or(|dl| !dl.is_null());
    let obstacle = if !has_dlopen {
        Some("this Open MPI was built with --disable-dlopen".into())
    } else if let Some(dlopen) = dlopen.filter(|setting| setting.flag() == Some(true)) {
        Some(format!("{dlopen} ({})", dlopen.source))
    } else if searched.is_none() {
        Some(format!("{search_path} leaves out its folder"))
    } else if let Some(hooks) = hooks.filter(|hooks| !hooks.list().admits("cuda_aware")) {
        Some(format!("{hooks} ({}) leaves it out", hooks.source))
    } else {
        version.clone().err()
    };
    Some(Plugin {
        path,
        version: version.ok(),
        obstacle,
    })
}

fn version_of(path: &str) -> Result<String, String> {
    // SAFETY: the plugin runs no code until Open MPI calls it, and the symbol is a component.
    unsafe {
        let library = libloading::Library::new(path).map_err(|error| error.to_string())?;
        let component = library
            .get::<*const oca_component>(b"mca_hook_cuda_aware_component")
            .map_err(|error| error.to_string())?;
        let [major, minor, patch] = (**component).version;
        Ok(format!("{major}.{minor}.{patch}"))
    }
}

/// The settings that the user's jobs get, the one that wins first. Open MPI cannot tell us: it does
/// not know the plugin's parameters, and our ranks override some of them.
fn users_settings(application: &Application) -> Vec<Setting> {
    let in_files = |parameter, source: fn(String) -> Source| {
        let paths = vars::mca(parameter)
            .map(|list| list.value)
            .unwrap_or_default();
        let files = paths
            .split(',')
            .map(|path| in_file(Path::new(path), source));
        files.flatten().collect::<Vec<_>>()
    };
    let given = application
        .users_mca()
        .map(|(name, value)| Setting::new(name, value, Source::Environment));
    let mut given: Vec<_> = given.collect();
    given.reverse();
    [
        in_files("mca_base_override_param_file", Source::Override),
        given,
        in_files("mca_base_param_files", Source::File),
    ]
    .concat()
}

/// The last line first, since that one wins.
fn in_file(path: &Path, source: fn(String) -> Source) -> Vec<Setting> {
    let settings = observe::read_parameter_file(path, &|_| true).into_iter();
    let with_source = |setting: Setting| Setting {
        source: source(setting.source.to_string()),
        ..setting
    };
    settings.rev().map(with_source).collect()
}

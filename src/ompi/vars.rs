//! Reads settings: MCA variables, and the environment.
//!
//! These go through `mca_base_var_*` and never MPI_T, whose start-up is slow and resets the
//! thread level.

use crate::abi::*;
use crate::host::{function, read};
use facts::{Setting, Source};
use loader::text;
use once_cell::sync::OnceCell;
use std::ffi::{CString, c_char, c_int};
use std::path::Path;
use std::ptr::{null, null_mut};

/// An MCA variable, if it is registered now.
pub fn mca(name: &str) -> Option<Setting> {
    Reader::new()?.get(name)
}

/// Open MPI's functions for reading variables.
#[derive(Clone, Copy)]
pub struct Reader {
    find: oca_var_find_fn,
    source: oca_var_get_fn,
    dump: oca_var_dump_fn,
}

impl Reader {
    pub fn new() -> Option<Self> {
        static READER: OnceCell<Option<Reader>> = OnceCell::new();
        *READER.get_or_init(Self::look_up)
    }

    fn look_up() -> Option<Self> {
        // SAFETY: the signatures are the same in every series.
        let reader = unsafe {
            Self {
                find: function(c"mca_base_var_find_by_name"),
                source: function(c"mca_base_var_get_value"),
                dump: function(c"mca_base_var_dump"),
            }
        };
        (reader.find.is_some() && reader.source.is_some() && reader.dump.is_some())
            .then_some(reader)
    }

    pub fn get(&self, name: &str) -> Option<Setting> {
        self.dump(name, self.locate(name)?)
    }

    /// Cheaper than [`Self::get`] for a variable that is at its default, as most are.
    pub fn get_if_set(&self, name: &str) -> Option<Setting> {
        let place = self.locate(name)?;
        (place.1 as u32 != OCA_VAR_SOURCE_DEFAULT).then(|| self.dump(name, place))?
    }

    /// As [`Self::get`], and much cheaper where it has its default.
    ///
    /// # Safety
    /// If the variable exists, it is an `int` or an `unsigned`.
    pub unsafe fn get_int(&self, name: &str) -> Option<Setting> {
        let (index, source) = self.locate(name)?;
        if source as u32 != OCA_VAR_SOURCE_DEFAULT {
            return self.dump(name, (index, source));
        }
        let mut storage: *const c_int = null();
        // SAFETY: it gives the address of the variable's storage (mca_base_var.c, 4.1.6 and 5.0.10).
        let value = unsafe {
            self.source?(index, (&raw mut storage).cast(), null_mut(), null_mut());
            *storage.as_ref()?
        };
        Some(Setting::new(name, &value.to_string(), Source::Default))
    }

    /// The variable's index and source.
    fn locate(&self, name: &str) -> Option<(c_int, c_int)> {
        let name = CString::new(name).ok()?;
        let (mut index, mut source) = (0, 0);
        // SAFETY: both functions only fill the integers that they are given.
        let found = unsafe {
            self.find?(name.as_ptr(), &mut index) == 0
                && self.source?(index, null(), &mut source, null_mut()) == 0
        };
        found.then_some((index, source))
    }

    fn dump(&self, name: &str, (index, source): (c_int, c_int)) -> Option<Setting> {
        let mut lines: *mut *mut c_char = null_mut();
        // SAFETY: the dump, which spares us knowing the variable's type, is one allocated line in
        // an allocated array, and both are ours to free.
        let line = unsafe {
            if self.dump?(index, &mut lines, OCA_VAR_DUMP_SIMPLE as _) != 0 {
                return None;
            }
            let first = *lines.as_ref()?;
            let line = text(first);
            libc::free(first.cast());
            libc::free(lines.cast());
            line
        };
        parse_dump(name, &line, source as u32)
    }
}

/// Reads `name=value (environment)` or `name=value (file (PATH:LINE))`, as `mca_base_var_dump`
/// writes them (opal/mca/base/mca_base_var.c, 4.0.7 to 5.0.10).
fn parse_dump(name: &str, line: &str, source: u32) -> Option<Setting> {
    let (_, rest) = line.split_once('=')?;
    let in_file = rest
        .strip_suffix("))")
        .and_then(|rest| rest.rsplit_once(" (file ("));
    let (value, place) = in_file.or_else(|| rest.rsplit_once(" ("))?;
    let source = match source {
        OCA_VAR_SOURCE_DEFAULT => Source::Default,
        OCA_VAR_SOURCE_FILE => Source::File(place.into()),
        OCA_VAR_SOURCE_OVERRIDE => Source::Override(place.into()),
        OCA_VAR_SOURCE_SET => Source::Program,
        _ => Source::Environment,
    };
    Some(Setting::new(name, value, source))
}

/// What the environment holds for an MCA variable that is not registered yet, such as `io`.
pub fn unregistered(name: &str) -> Option<Setting> {
    let setting = environment(&["OMPI_MCA_", name].concat())?;
    Some(Setting {
        name: name.into(),
        ..setting
    })
}

pub fn environment(name: &str) -> Option<Setting> {
    let value = std::env::var_os(name)?;
    Some(Setting::new(
        name,
        &value.to_string_lossy(),
        Source::Environment,
    ))
}

/// Where Open MPI would find a component that is a file of its own.
pub fn component_file(framework: &str, name: &str) -> Option<String> {
    let folders = component_folders(&mca("mca_base_component_path")?.value);
    first_file(folders, &format!("mca_{framework}_{name}.so"))
}

/// The folders of a search path, in which four words stand for the usual ones
/// (opal/mca/base/mca_base_component_repository.c, 4.1.6 and 5.0.10).
pub fn component_folders(search_path: &str) -> Vec<String> {
    // SAFETY: each is null or a string that lasts until Open MPI closes (mca_base_open.c, 4.1.6 and 5.0.10).
    let usual = |name| unsafe { text(read::<*const c_char>(name).unwrap_or_default()) };
    let mut folders = Vec::new();
    for word in search_path.split(':') {
        let folder = match word {
            "SYS_DEFAULT" | "SYSTEM_DEFAULT" => usual(c"mca_base_system_default_path"),
            "USR_DEFAULT" | "USER_DEFAULT" => usual(c"mca_base_user_default_path"),
            _ => word.into(),
        };
        if !folder.is_empty() {
            folders.push(folder);
        }
    }
    folders
}

pub fn first_file(folders: impl IntoIterator<Item: AsRef<Path>>, name: &str) -> Option<String> {
    let mut paths = folders.into_iter().map(|folder| folder.as_ref().join(name));
    paths
        .find(|path| path.exists())
        .map(|path| path.display().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dump_keeps_brackets_in_values_and_paths() {
        let line = "btl=a (b) (file (/site (new)/params.conf:12))";
        let place = Source::File("/site (new)/params.conf:12".into());
        assert_eq!(
            parse_dump("btl", line, OCA_VAR_SOURCE_FILE),
            Some(Setting::new("btl", "a (b)", place))
        );
        assert_eq!(
            parse_dump("pml", "pml= (default)", 0),
            Some(Setting::new("pml", "", Source::Default))
        );
    }

    #[test]
    fn fuzzed_values_come_back_from_a_dump() {
        fuzz::with_tokens(
            &["=", " (", ")", "))", " (file (", "default", ":", ","],
            |value| {
                let _ = parse_dump("x", value, OCA_VAR_SOURCE_FILE);
                for (suffix, source) in [
                    ("(environment)", 2),
                    ("(file (/etc/params.conf:3))", OCA_VAR_SOURCE_FILE),
                ] {
                    assert_eq!(
                        parse_dump("x", &format!("x={value} {suffix}"), source)
                            .unwrap()
                            .value,
                        value
                    );
                }
            },
        );
    }
}

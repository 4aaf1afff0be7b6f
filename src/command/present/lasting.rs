//! The lasting form of a fix: lines for the configuration files of Open MPI and UCX.

use facts::{Facts, Source, Version};
use rustix::fs::{Access, access};
use serde::Serialize;
use verdict::Finding;

/// Each beats the site's file (mca_base_var.c in Open MPI 4.1.6; ucs/config/parser.c in UCX 1.22).
const MCA_USER_FILE: &str = "~/.openmpi/mca-params.conf";
const UCX_USER_FILE: &str = "~/ucx.conf";

/// The first UCX that reads a file in the home folder.
const UCX_WITH_FILES: Version = Version(1, 12, 0);

#[derive(Serialize)]
pub struct Lasting {
    pub file: String,
    pub line: String,
    /// The old value comes from the environment, which no such file can override.
    pub beaten_by_environment: bool,
}

/// None for a variable that only the environment can hold, or that the fix unsets.
pub fn lines(finding: &Finding, facts: &Facts) -> Vec<Lasting> {
    let ucx_reads_files = (facts.ucx.as_ref()).is_some_and(|ucx| ucx.version >= UCX_WITH_FILES);
    let lasting = |(variable, value): (&String, &Option<String>)| {
        let value = value.as_ref()?;
        let (name, line, user_file) = match variable.strip_prefix("OMPI_MCA_") {
            Some(name) => (name, format!("{name} = {value}"), MCA_USER_FILE),
            None if variable.starts_with("UCX_") && ucx_reads_files => (
                variable.as_str(),
                format!("{variable}={value}"),
                UCX_USER_FILE,
            ),
            None => return None,
        };
        let source = facts.setting(name).source;
        Some(Lasting {
            file: writable_file(&source).unwrap_or(user_file).into(),
            line,
            beaten_by_environment: source == Source::Environment,
        })
    };
    let mut lines: Vec<_> = finding.fix.env.iter().filter_map(lasting).collect();
    lines.sort_by(|a, b| a.file.cmp(&b.file));
    lines
}

/// The file that holds the old value is the place for the new one, for those who may change it.
fn writable_file(source: &Source) -> Option<&str> {
    let Source::File(place) = source else {
        return None;
    };
    let (file, _line) = place.rsplit_once(':')?;
    access(file, Access::WRITE_OK).is_ok().then_some(file)
}

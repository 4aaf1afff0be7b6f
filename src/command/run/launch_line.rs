//! What can be read off the user's launch line, which runs exactly as it was typed.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const LAUNCHERS: [&str; 3] = ["mpirun", "mpiexec", "orterun"];

/// The `mpirun` that it calls, perhaps after a word such as `time` or `env`.
pub fn mpirun(words: &[OsString]) -> Option<PathBuf> {
    let is_launcher = |word: &&OsString| {
        let stem = Path::new(word).file_stem().unwrap_or_default();
        LAUNCHERS.iter().any(|name| stem == *name)
    };
    let found = which::which(words.iter().find(is_launcher)?).ok()?;
    std::path::absolute(found).ok()
}

/// The last value that it gives an MCA parameter, with `--mca` or as a variable after `-x` or `env`.
pub fn parameter<'a>(words: &'a [OsString], name: &str) -> Option<&'a OsStr> {
    let assignment = format!("OMPI_MCA_{name}=");
    (0..words.len()).rev().find_map(|at| match &words[at..] {
        [option, given, value, ..] if given == name && is_mca_option(option) => Some(&**value),
        [word, ..] => word.to_str()?.strip_prefix(&assignment).map(OsStr::new),
        [] => None,
    })
}

fn is_mca_option(word: &OsStr) -> bool {
    let option = word.to_str().and_then(|word| word.strip_prefix('-'));
    option.is_some_and(|name| ["mca", "gmca", "omca"].contains(&name.trim_start_matches('-')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_is_found_however_the_line_sets_it() {
        for (line, expected) in [
            ("mpirun --mca path /a -n 2 app", Some("/a")),
            ("env OMPI_MCA_path=/a mpirun -gmca path /b app", Some("/b")),
            ("mpirun -x OMPI_MCA_path=/c app", Some("/c")),
            ("mpirun --pmixmca path /a --prtemca path /b app path", None),
        ] {
            let words: Vec<_> = line.split(' ').map(OsString::from).collect();
            assert_eq!(
                parameter(&words, "path"),
                expected.map(OsStr::new),
                "{line}"
            );
        }
    }
}

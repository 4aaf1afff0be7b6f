//! Traces settings to the line that holds them, where Open MPI reports another place or name.

use facts::{Facts, Quirk, Setting, Source};
use ompi::vars;
use std::path::Path;

/// The old spelling of `opal_cuda_support`. Open MPI reports its value under the new one.
const SYNONYM: &str = "mpi_cuda_support";

pub fn trace(facts: &mut Facts) {
    if !facts.cuda_support.requested {
        let synonym = vars::unregistered(SYNONYM).or_else(|| synonym_in_file(facts));
        facts
            .settings
            .extend(synonym.map(|setting| (SYNONYM.into(), setting)));
    }
    if facts.has(Quirk::MpirunExportsUserFile) {
        from_user_file(facts);
    }
}

fn synonym_in_file(facts: &Facts) -> Option<Setting> {
    let Source::File(place) = facts.setting("opal_cuda_support").source else {
        return None;
    };
    let path = Path::new(place.rsplit_once(':')?.0);
    in_file(path, &std::fs::read_to_string(path).ok()?, |name| {
        name == SYNONYM
    })
    .last()
}

/// From 5 on, `mpirun` hands the user's parameter file to the ranks as environment.
fn from_user_file(facts: &mut Facts) -> Option<()> {
    let is_doubtful = |setting: &Setting| setting.is_mca() && setting.source == Source::Environment;
    facts.settings.values().find(|known| is_doubtful(known))?;
    let path = Path::new(&std::env::var_os("HOME")?).join(".openmpi/mca-params.conf");
    let contents = std::fs::read_to_string(&path).ok()?;
    for line in in_file(&path, &contents, |_| true) {
        if let Some(known) = facts.settings.get_mut(&line.name)
            && is_doubtful(known)
            && vars::unregistered(&line.name).is_some_and(|given| given.value == line.value)
        {
            known.source = line.source;
        }
    }
    Some(())
}

/// The lines `NAME = VALUE` of a parameter file of Open MPI or UCX that have a wanted name.
pub fn in_file(
    path: &Path,
    contents: &str,
    wanted: impl Fn(&str) -> bool,
) -> impl Iterator<Item = Setting> {
    contents.lines().zip(1..).filter_map(move |(line, number)| {
        let (name, value) = line.split_once('=')?;
        let source = || Source::File(format!("{}:{number}", path.display()));
        wanted(name.trim()).then(|| Setting::new(name.trim(), value.trim(), source()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_files_give_only_known_settings_with_their_lines() {
        fuzz::with_tokens(
            &["UCX_TLS", "=", "\n", "\r\n", "#", " ", "[AMD]", "^cuda"],
            |contents| {
                for setting in in_file(Path::new("f"), contents, |name| name == "UCX_TLS") {
                    let number: usize = setting.source.to_string()[2..].parse().unwrap();
                    assert!(
                        contents
                            .lines()
                            .nth(number - 1)
                            .unwrap()
                            .trim_start()
                            .starts_with(&setting.name)
                    );
                }
            },
        );
    }
}

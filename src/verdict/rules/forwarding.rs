//! Makes a fix reach the ranks. `mpirun` forwards only Open MPI's own variables to other hosts.

use crate::Finding;
use facts::Map;
use facts::{Facts, Setting, Source};

const OWN: &str = "OMPI_MCA_";

fn foreign(finding: &Finding) -> impl Iterator<Item = (&String, &String)> {
    let changes = finding.fix.env.iter();
    changes.filter_map(|(name, value)| {
        Some((name, value.as_ref().filter(|_| !name.starts_with(OWN))?))
    })
}

pub(super) fn add(facts: &Facts, findings: &mut [Finding]) {
    let list = facts.setting("mca_base_env_list");
    if !list.value.is_empty() {
        return through_list(facts, &list, findings);
    }
    for finding in findings {
        let Some((name, _)) = foreign(finding).next() else {
            continue;
        };
        finding.fix.text += &format!(" With mpirun, pass it on as -x {name}.");
    }
}

/// Where `mca_base_env_list` is in use, it beats the environment and 4.x refuses `-x` beside it
/// (`orte/mca/schizo/ompi/schizo_ompi.c`, 4.1.6).
fn through_list(facts: &Facts, list: &Setting, findings: &mut [Finding]) {
    let delimiter = facts.setting("mca_base_env_list_delimiter").value;
    let delimiter = if delimiter.is_empty() {
        ";"
    } else {
        &delimiter
    };
    let wanted = findings.iter().flat_map(foreign).collect();
    let fixed = rewritten(list, delimiter, wanted);
    for finding in findings {
        let Some((name, _)) = foreign(finding).next() else {
            continue;
        };
        let assignment = format!("{name}=");
        let mut entries = list.value.split(delimiter);
        if entries.any(|entry| entry.starts_with(&assignment))
            && finding.source == Some(Source::Environment.to_string())
        {
            finding.source = Some(format!("{}, in {}", list.source, list.name));
        }
        *finding = finding.clone().set(list, &fixed);
    }
}

/// One value for the list, whichever findings ask for a change.
fn rewritten(list: &Setting, delimiter: &str, wanted: Map<&String, &String>) -> String {
    let is_kept = |entry: &&str| {
        !wanted
            .keys()
            .any(|name| entry.split('=').next() == Some(name))
    };
    let kept = list
        .value
        .split(delimiter)
        .filter(is_kept)
        .map(String::from);
    let added = wanted.iter().map(|(name, value)| format!("{name}={value}"));
    kept.chain(added).collect::<Vec<_>>().join(delimiter)
}

//! Traces settings to the line that holds them, where Open MPI reports another place or name.

use crate::{config_files, ucx_settings};
use facts::{DOUBTFUL_UCX_LINE, Facts, Outcome, Quirk, Setting, Source};
use ompi::vars;
use std::path::Path;

/// The old spelling of `opal_cuda_support`. Open MPI reports its value under the new one
/// (`opal/runtime/opal_params.c`, 4.1.6).
const SYNONYM: &str = "mpi_cuda_support";

pub fn trace(facts: &mut Facts) {
    if !facts.cuda_support.requested {
        let synonym = vars::unregistered(SYNONYM).or_else(|| synonym_in_file(facts));
        facts
            .settings
            .extend(synonym.map(|setting| (SYNONYM.into(), setting)));
    }
    let ucx = facts.candidate("ucx");
    if ucx.is_some_and(|pml| pml.outcome == Outcome::OpenFailed)
        && let Some(line) = ucx_settings::doubtful_line()
    {
        facts.settings.insert(DOUBTFUL_UCX_LINE.into(), line);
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
    config_files::of_open_mpi(path, &|name| name == SYNONYM).pop()
}

/// From 5 on, `mpirun` hands the user's parameter file to the ranks as environment.
fn from_user_file(facts: &mut Facts) -> Option<()> {
    let is_doubtful = |setting: &Setting| setting.is_mca() && setting.source == Source::Environment;
    facts.settings.values().find(|known| is_doubtful(known))?;
    let path = Path::new(&std::env::var_os("HOME")?).join(".openmpi/mca-params.conf");
    // Of two lines for one name, the last counts.
    for line in config_files::of_open_mpi(&path, &|_| true)
        .into_iter()
        .rev()
    {
        if let Some(known) = facts.settings.get_mut(&line.name)
            && is_doubtful(known)
            && vars::unregistered(&line.name)
                .is_some_and(|given| given.value.trim_ascii() == line.value)
        {
            known.source = line.source;
        }
    }
    Some(())
}

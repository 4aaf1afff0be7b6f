//! What is wrong with the launch rather than with a call: mixed installations, GPU binding, and ranks out of reach.

use std::collections::BTreeMap;
use std::path::Path;

use verdict::{Answer, Code};

use super::folders::Folders;
use super::outcome::{Loaded, Outcome, name_ranks};
use crate::open_mpi::OpenMpi;

pub fn all(outcome: &Outcome, folders: &Folders) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(mpirun) = &outcome.survey.mpirun {
        warnings.extend(of_other_installations(outcome, mpirun));
    }
    warnings.extend(of_bound_gpus(outcome));
    if outcome.unreached().next().is_some() {
        let reach = how_to_reach(folders);
        warnings.push(format!(
            "there is no record from {}, which ended early or could not be reached. {reach}",
            name_ranks(outcome.unreached())
        ));
    }
    warnings
}

/// Only ranks of our own can try CUDA IPC, since that takes an exchange between them.
fn of_bound_gpus(outcome: &Outcome) -> Option<String> {
    let survey = &outcome.survey;
    let switch = survey.observation.facts.setting("btl_smcuda_use_cuda_ipc");
    let mut calls = outcome.job.calls.keys();
    let uses_ipc = survey.verdict.path.contains("smcuda")
        && switch.flag() != Some(false)
        && calls.any(|call| call.native == Answer::Yes);
    let mut first_of_host = BTreeMap::new();
    let odd = outcome.job.ranks.values().find(|rank| {
        *first_of_host.entry(&rank.host).or_insert(rank.visible_gpus) != rank.visible_gpus
    });
    let host = &odd.filter(|_| uses_ipc)?.host;
    Some(format!(
        "the ranks of {host} see different GPUs, which can make CUDA IPC fail [{}]. \
         If the job printed cuIpc errors, let each rank see all GPUs, or export {}=0. \
         To test it, launch ompi-cuda-info in the program's place",
        Code::CudaIpcUnavailable,
        switch.variable()
    ))
}

pub fn how_to_reach(folders: &Folders) -> String {
    match &folders.without_cache {
        Some(why) => format!("Other hosts are out of reach, since {why}"),
        None => format!(
            "Each rank must see {}; XDG_CACHE_HOME moves that to a shared folder",
            folders
                .libraries
                .parent()
                .unwrap_or(&folders.libraries)
                .display()
        ),
    }
}

/// For a job that has left no record, and of which we know only that it loaded `library`.
pub fn of_foreign_library(library: &Path, mpirun: &Path) -> Option<String> {
    let own = OpenMpi::of_launcher(mpirun.into()).ok()?.library;
    (own.canonicalize().ok()? != library.canonicalize().ok()?)
        .then(|| mismatch("The job", library, mpirun, &own))
}

fn mismatch(who: &str, loaded: &Path, mpirun: &Path, own: &Path) -> String {
    format!(
        "{who} loaded {}, but {} comes with {}. See to LD_LIBRARY_PATH, and to which MPI the program was built with",
        loaded.display(),
        mpirun.display(),
        own.display()
    )
}

fn of_other_installations(outcome: &Outcome, mpirun: &Path) -> Vec<String> {
    if OpenMpi::is_hydra(mpirun) {
        return vec![format!(
            "{} is MPICH's launcher, but the program uses Open MPI, so each process was a job of its own. \
             Start it with the mpirun of that Open MPI",
            mpirun.display()
        )];
    }
    let Ok(open_mpi) = OpenMpi::of_launcher(mpirun.into()) else {
        return Vec::new();
    };
    // An installation may keep its UCX elsewhere, and then there is nothing to compare with.
    let ucp = open_mpi.library.with_file_name("libucp.so.0");
    let compare = |loaded: Loaded, own: &Path| -> Vec<String> {
        let Ok(real) = own.canonicalize() else {
            return Vec::new();
        };
        let others = (loaded.into_iter())
            .filter(|(path, _)| path.canonicalize().ok().as_ref() != Some(&real));
        let warn = |(path, ranks): (std::path::PathBuf, _)| {
            mismatch(&name_ranks(ranks), &path, mpirun, own)
        };
        others.map(warn).collect()
    };
    let of_mpi = compare(outcome.mpi_libraries(), &open_mpi.library);
    // Another Open MPI brings its own UCX, which needs no second warning.
    match of_mpi.is_empty() {
        true => compare(outcome.ucp_libraries(), &ucp),
        false => of_mpi,
    }
}

//! What the environment says about the `mpirun` or `srun` that may have started us.

use std::path::PathBuf;
use std::{env, fs, iter};

const OPEN_MPI_LAUNCHERS: [&str; 5] = ["orterun", "orted", "prte", "prterun", "prted"];

/// Our place in a job that someone else has started.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub rank: i32,
    pub size: Option<i32>,
}

/// Whether MPICH's launcher has started us, as its first process.
pub fn is_first_of_hydra() -> bool {
    env::var_os("MPI_LOCALNRANKS").is_some() && env::var("PMI_RANK").is_ok_and(|rank| rank == "0")
}

/// Whether Open MPI's own launcher has started us. Unlike `srun`, it ends a job when any rank fails.
pub fn is_under_mpirun() -> bool {
    env::var_os("OMPI_COMM_WORLD_RANK").is_some()
}

pub fn place() -> Option<Place> {
    place_in(|name| env::var(name).ok())
}

fn place_in(variable: impl Fn(&str) -> Option<String>) -> Option<Place> {
    let number = |name| variable(name)?.parse().ok();
    if let Some(rank) = number("OMPI_COMM_WORLD_RANK") {
        return Some(Place {
            rank,
            size: number("OMPI_COMM_WORLD_SIZE"),
        });
    }
    // A lone task or a shell under srun is how people get to a node, not the job that they ask about.
    let size = number("SLURM_STEP_NUM_TASKS");
    if size == Some(1) || variable("SLURM_PTY_PORT").is_some() {
        return None;
    }
    let rank = number("PMIX_RANK").or(size.and(number("PMI_RANK")))?;
    Some(Place { rank, size })
}

pub fn local_rank() -> i32 {
    ["OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"]
        .iter()
        .find_map(|name| env::var(name).ok()?.parse().ok())
        .unwrap_or(0)
}

/// The launcher or daemon of Open MPI among our ancestors.
pub fn launcher_program() -> Option<PathBuf> {
    let parent = |process: &String| {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status
            .lines()
            .find_map(|line| Some(line.strip_prefix("PPid:")?.trim().to_owned()))
    };
    iter::successors(Some("self".to_owned()), parent)
        .filter_map(|process| fs::read_link(format!("/proc/{process}/exe")).ok())
        .find(|program| {
            OPEN_MPI_LAUNCHERS
                .iter()
                .any(|name| program.ends_with(name))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place_with(settings: &str) -> Option<(i32, Option<i32>)> {
        let variable = |name: &str| {
            settings
                .split(' ')
                .find_map(|word| Some(word.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
        };
        place_in(variable).map(|place| (place.rank, place.size))
    }

    #[test]
    fn a_rank_of_mpirun_or_of_srun_with_pmi_joins_that_job() {
        assert_eq!(
            place_with("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 SLURM_PTY_PORT=5"),
            Some((0, Some(1)))
        );
        assert_eq!(
            place_with("PMIX_RANK=3 SLURM_STEP_NUM_TASKS=4"),
            Some((3, Some(4)))
        );
        assert_eq!(
            place_with("PMI_RANK=1 SLURM_STEP_NUM_TASKS=2"),
            Some((1, Some(2)))
        );
    }

    #[test]
    fn a_batch_script_a_shell_a_lone_task_and_a_step_without_pmi_start_their_own_job() {
        for settings in [
            "SLURM_JOBID=1 SLURM_PROCID=0",
            "PMIX_RANK=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=5",
            "PMIX_RANK=0 SLURM_STEP_NUM_TASKS=1",
            "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4",
        ] {
            assert_eq!(place_with(settings), None, "{settings}");
        }
    }
}

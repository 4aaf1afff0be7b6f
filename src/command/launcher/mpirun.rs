//! The `mpirun` command line and environment for a job on this host.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Result;
use rustix::process::{Signal, set_parent_process_death_signal};

use crate::open_mpi::{self, OpenMpi};
use crate::protocol::Application;

pub struct Launch<'a> {
    pub open_mpi: &'a OpenMpi,
    pub application: &'a Application,
    pub ranks: u16,
    /// Whether waiting ranks give up their core, which costs latency but suits a crowded machine.
    pub share_cores: bool,
}

/// These would make `mpirun` place ranks on a scheduler's nodes rather than here.
const ALLOCATION: [&str; 7] = [
    "SLURM_JOBID",
    "SLURM_JOB_ID",
    "SLURM_NODELIST",
    "PBS_ENVIRONMENT",
    "PBS_JOBID",
    "LSB_JOBID",
    "PE_HOSTFILE",
];

/// How a job starts and ends, under Open MPI 4's names and PRRTE's. None of it bears on the answer.
const LAUNCHER: [(&str, &str); 7] = [
    // 4.x takes a list of cores for a second mapping policy, and refuses both.
    ("OMPI_MCA_hwloc_base_cpu_list", ""),
    // Or each of 4.x's unbound ranks reads the machine's topology, to see whether it should bind itself.
    ("OMPI_MCA_orte_bound_at_launch", "1"),
    // A rank that aborts at once often dies before its explanation has reached mpirun.
    ("OMPI_MCA_opal_abort_delay", "1"),
    // By default mpirun waits a second between each signal to ranks that have ended early.
    ("OMPI_MCA_odls_base_sigkill_timeout", "0"),
    ("PRTE_MCA_odls_base_sigkill_timeout", "0"),
    // It refuses to start without a remote shell, which containers lack and this job never uses.
    ("OMPI_MCA_plm_rsh_agent", "/bin/false"),
    ("PRTE_MCA_plm_ssh_agent", "/bin/false"),
];

/// Whether a variable describes the allocation, or the job step that we were started in.
fn is_of_another_job(name: &str) -> bool {
    let of_pmix =
        name.starts_with("PMIX_") && !name.starts_with("PMIX_MCA_") && !name.ends_with("_PREFIX");
    of_pmix || name.starts_with("PMI_") || ALLOCATION.contains(&name)
}

pub fn command(launch: &Launch, socket: &str) -> Result<Command> {
    let ranks = launch.ranks;
    let mut command = open_mpi::command(&launch.open_mpi.mpirun);
    command
        // Called by its full path, mpirun would put its own folder first on LD_LIBRARY_PATH.
        .arg0("mpirun")
        .args([
            "--allow-run-as-root",
            "--bind-to",
            "none",
            "--map-by",
            "slot:OVERSUBSCRIBE",
        ])
        .args([
            "--host",
            &format!("localhost:{ranks}"),
            "-n",
            &ranks.to_string(),
        ])
        .arg(env::current_exe()?)
        .args(["rank", socket])
        .envs(LAUNCHER)
        // Ctrl-C must reach only us: mpirun's own way of stopping takes seconds and prints advice.
        .process_group(0);
    for (name, _) in env::vars_os().filter(|(name, _)| is_of_another_job(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.env_remove("OMPI_MCA_hwloc_base_cpu_set");
    if launch.share_cores {
        command.env("OMPI_MCA_mpi_yield_when_idle", "1");
    }
    command.envs(launch.application.environment());
    // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
    Ok(command)
}

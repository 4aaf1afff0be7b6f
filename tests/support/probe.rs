//! What `tests/programs/probe.c` saw from inside a job.

use crate::Output;

pub struct Probe {
    pub output: Output,
}

impl Probe {
    /// The control variable `mpi_runtime_cuda_NAME`, read through MPI_T.
    #[track_caller]
    pub fn variable(&self, name: &str) -> &str {
        self.expect(&format!("mpi_t.{name}"))
    }

    /// The key `mpi_runtime_cuda_NAME` of `MPI_INFO_ENV`.
    #[track_caller]
    pub fn info(&self, name: &str) -> &str {
        self.expect(&format!("info.{name}"))
    }

    /// The finding codes, weightiest first.
    #[track_caller]
    pub fn reasons(&self) -> Vec<&str> {
        self.info("reason")
            .split(',')
            .filter(|code| *code != "none")
            .collect()
    }

    /// What `MPIX_Query_cuda_support()` claims.
    #[track_caller]
    pub fn mpix(&self) -> bool {
        self.expect("mpix") == "1"
    }

    /// The value on the line with that name, such as `mpi_t.support`. The help messages of 5.0 leave
    /// a NUL on standard output.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.output.stdout.lines().find_map(|line| {
            line.trim_start_matches('\0')
                .strip_prefix(name)?
                .strip_prefix('=')
        })
    }

    #[track_caller]
    fn expect(&self, name: &str) -> &str {
        self.get(name)
            .unwrap_or_else(|| panic!("the probe did not print {name}\n{}", self.output))
    }
}

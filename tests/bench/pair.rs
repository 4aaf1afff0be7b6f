//! The same job twice: with the plugin as `ompi-cuda-info install` places it, and without.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use support::{Job, Output};

pub struct Pair {
    pub with: Job,
    pub without: Job,
    pub program: PathBuf,
}

impl Pair {
    pub fn new(build: &str, settings: &str) -> Option<Self> {
        let job = || {
            let mut job = Job::new(
                build,
                &format!("+no-plugin mpi_yield_when_idle=0 {settings}"),
            )?;
            job.set_deadline(Duration::from_secs(900));
            Some(job)
        };
        let (with, without) = (job()?, job()?);
        with.command(&["install", "--user"]).expect_success();
        let program = with.compile("tests/programs/cost.c", &["-O2"]);
        Some(Self {
            with,
            without,
            program,
        })
    }

    /// The results with the plugin, then those without.
    pub fn alternate<T>(&self, rounds: usize, run: impl Fn(&Job) -> T) -> [Vec<T>; 2] {
        let (with, without) = (0..rounds)
            .map(|_| (run(&self.with), run(&self.without)))
            .unzip();
        [with, without]
    }

    /// One rank under `mpirun`, so that nobody waits for a peer.
    pub fn one_rank(&self, job: &Job, tool: &[&str], mode: &str) -> Output {
        let arguments = [
            &["--allow-run-as-root", "-n", "1"],
            tool,
            &[self.program.to_str().unwrap(), mode],
        ]
        .concat();
        job.run(job.build.program("mpirun"), &arguments)
            .expect_success()
    }

    /// Counting is switched over on entering and leaving each of `functions`. Gives the least of
    /// several counts, since start-up waits for the launcher.
    pub fn instructions(&self, functions: &[&str], mode: &str, rounds: usize) -> [f64; 2] {
        let toggles: Vec<_> = functions
            .iter()
            .map(|name| format!("--toggle-collect={name}"))
            .collect();
        let mut tool = vec![
            "valgrind",
            "--tool=callgrind",
            "--callgrind-out-file=counts",
        ];
        tool.extend(toggles.iter().map(String::as_str));
        let counts = self.alternate(rounds, |job| {
            self.one_rank(job, &tool, mode);
            let counts = fs::read_to_string(job.home().join("counts")).unwrap();
            counts
                .lines()
                .find_map(|line| line.strip_prefix("summary: ")?.parse::<f64>().ok())
                .unwrap()
        });
        counts.map(|counts| counts.into_iter().fold(f64::INFINITY, f64::min))
    }

    pub fn library_size(&self) -> u64 {
        fs::metadata(
            self.with
                .home()
                .join(".openmpi/components/mca_hook_cuda_aware.so"),
        )
        .unwrap()
        .len()
    }
}

/// The numbers on the lines `name=NUMBER`.
pub fn values(output: &Output, name: &str) -> impl Iterator<Item = f64> {
    output
        .stdout
        .lines()
        .filter_map(move |line| line.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
}

pub fn value(output: &Output, name: &str) -> f64 {
    values(output, name)
        .next()
        .unwrap_or_else(|| panic!("no {name} in {output}"))
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

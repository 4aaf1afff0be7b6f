//! The steps of `run`: prepare, start the job, wait, and report.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::folders::Folders;
use super::job::{self, Signals};
use super::outcome::Outcome;
use super::processes::{self, Processes};
use super::text::Report;
use super::{journal, json, launch_line, search_path, warnings};
use crate::cli::RunOptions;
use crate::open_mpi::missing_home;
use crate::present::terminal;
use crate::process;

/// Gives the job's exit status. An error means that the job has not been started.
pub fn run(options: &RunOptions, verbose: bool) -> Result<u8> {
    ensure!(
        process::place().is_none_or(|place| place.size == Some(1)),
        "run goes in front of the launcher, as in: ompi-cuda-info run -- mpirun -n 4 ./app"
    );
    let create = |path| File::create(path).with_context(|| cannot_write(path));
    let file = options.report.as_deref().map(create).transpose()?;
    let (status, report) = run_job(options, verbose)?;
    if let Some((mut file, path)) = file.zip(options.report.as_deref())
        && let Err(error) = file.write_all(format!("{report:#}\n").as_bytes())
    {
        terminal::complain(&format!("{}: {error}", cannot_write(path)));
    }
    Ok(job::end_like(status))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the report to {}", path.display())
}

/// Prints the report, and gives it as JSON too.
fn run_job(options: &RunOptions, verbose: bool) -> Result<(ExitStatus, Value)> {
    let words = &options.launch_line;
    let folders = Folders::prepare()?;
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .env(
            search_path::VARIABLE,
            search_path::with(&folders.libraries, words)?,
        )
        .env(records::FOLDER_VARIABLE, folders.records())
        .envs(missing_home())
        .envs(
            options
                .stage
                .then_some((verdict::FALLBACK_VARIABLE, "stage")),
        );

    let mut processes = Processes::before_job(folders.records());
    let signals = Signals::hold();
    let status = match signals.spawn(&mut command) {
        Ok(mut child) => signals.wait(&mut child, || processes.look())?,
        Err(error) => {
            // A shell's statuses.
            let status = if error.kind() == ErrorKind::NotFound {
                127
            } else {
                126
            };
            let message = format!("cannot run {}: {error}", words[0].display());
            terminal::complain(&message);
            let report = json::without_ranks(&message, None, status);
            return Ok((ExitStatus::from_raw(i32::from(status) << 8), report));
        }
    };

    let number = job::status_number(status);
    let mpirun = launch_line::mpirun(words);
    let Ok(outcome) = Outcome::of(
        journal::read(folders.records()),
        mpirun.as_deref(),
        !status.success(),
    ) else {
        let library = processes.mpi_library.as_deref();
        let loaded = library.map(|library| (library, processes::mpi_name(library)));
        let message = loaded
            .filter(|(_, name)| *name == Some("Open MPI"))
            .zip(mpirun.as_deref())
            .and_then(|((library, _), mpirun)| warnings::of_foreign_library(library, mpirun))
            .map(|why| format!("no rank has reported, so there is no verdict. {why}."))
            .unwrap_or_else(|| why_no_rank(loaded, &folders));
        terminal::complain(&message);
        return Ok((status, json::without_ranks(&message, loaded, number)));
    };
    let warnings = warnings::all(&outcome, &folders);
    let report = Report {
        outcome: &outcome,
        warnings: &warnings,
        verbose,
        width: terminal::width_of(std::io::stderr()),
    };
    terminal::print_to_stderr(&format!(
        "\nompi-cuda-info: report on this job\n{}",
        report.text()
    ));
    Ok((status, json::report(&outcome, &warnings, number, verbose)))
}

fn why_no_rank(loaded: Option<(&Path, Option<&str>)>, folders: &Folders) -> String {
    let reach = warnings::how_to_reach(folders);
    match loaded {
        Some((library, Some("Open MPI"))) => format!(
            "no rank has reported, so there is no verdict. The job loaded Open MPI from {}, \
             but either it ended before or early in MPI_Init, or that Open MPI did not load the plugin. \
             It does not if it was built with --disable-dlopen, or if the MCA parameter hook leaves out cuda_aware. \
             {reach}.",
            library.display()
        ),
        Some((library, name)) => format!(
            "no rank started Open MPI, so there is no verdict. The job loaded {} from {}. \
             What ompi-cuda-info says of the Open MPI on PATH does not hold for this program.",
            name.unwrap_or("another MPI"),
            library.display()
        ),
        None => format!(
            "no rank started Open MPI, or none could be reached, so there is no verdict. {reach}."
        ),
    }
}

//! `verify`: tries each class on device memory.

mod measure;
mod tally;

use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;
use strum::IntoEnumIterator;

use crate::Class;
use crate::cli::{Cli, VerifyOptions};
use crate::open_mpi::OpenMpi;
use crate::terminal::{self, Progress};
use measure::Measurer;
use tally::{Measured, Tally};

pub fn run(cli: &Cli, options: &VerifyOptions) -> Result<ExitCode> {
    let open_mpi = OpenMpi::find(cli.prefix.as_deref())?;
    if let Some(rival) = open_mpi.rival_library() {
        terminal::complain(&format!(
            "warning: programs may load {} from LD_LIBRARY_PATH, which is another installation than that of {}",
            rival.display(),
            open_mpi.mpirun.display()
        ));
    }
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut measurer = Measurer {
        open_mpi: &open_mpi,
        application: &cli.application,
        options,
        start_limit: cli.timeout,
        progress: Progress::default(),
        tally: Tally::new(|class| class.is_some() || options.gaps),
        launches: 0,
        hangs: 0,
        no_device: None,
    };
    measurer.run_checks(scratch.path())?;
    let direct = measurer.tally.class(Class::P2p) == Measured::Works;
    let bandwidth = (options.bandwidth && measurer.no_device.is_none())
        .then(|| measurer.time_transfers(direct))
        .transpose()?;
    let Measurer {
        tally,
        launches,
        progress,
        ..
    } = measurer;
    drop(progress);
    let measured: serde_json::Map<_, _> = Class::iter()
        .map(|class| (class.to_string(), json!(tally.class(class))))
        .collect();
    if cli.json {
        let checks: Vec<_> = tally.outcomes().collect();
        terminal::print(&format!(
            "{:#}\n",
            json!({"schema": 1, "measured": measured, "checks": checks, "launches": launches, "bandwidth": bandwidth})
        ))?;
    } else {
        for class in Class::iter() {
            let detail = tally.failure(class).map(|failure| {
                format!(
                    "{}: {}",
                    failure.name,
                    failure.detail.as_deref().unwrap_or_default()
                )
            });
            terminal::print(&format!(
                "{class:<12}{:<9}{}\n",
                tally.class(class),
                detail.unwrap_or_default()
            ))?;
        }
    }
    Ok(ExitCode::from(u8::from(
        Class::iter()
            .take(4)
            .any(|class| tally.class(class) != Measured::Works),
    )))
}

fn size(bytes: usize) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..0x10_0000 => format!("{} KiB", bytes >> 10),
        _ => format!("{} MiB", bytes >> 20),
    }
}

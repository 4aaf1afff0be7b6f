//! For each configuration: what the plugin says, against what transfers on device memory do.

mod fixes;
mod table;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::{env, thread};

use strum::IntoEnumIterator;
use verdict::{Answer, Class, Code, MemoryKind};

use support::{Cluster, Job, Measured, Probe, Transfers, command, say};
use table::Row;

/// A job spends most of its start-up waiting, in UCX and in `mpirun`.
const JOBS_PER_CORE: usize = 3;
/// Each rank has a CUDA context, and a real GPU has room for only so many.
const MOST_JOBS: usize = 12;

#[test]
fn verdicts_match_real_transfers_and_fixes_work() {
    let rows = ["common.txt", "gpu.txt", "transports.txt", "unusual.txt"]
        .into_iter()
        .flat_map(table::read)
        .collect();
    if let Some(fixed) = check_all(rows) {
        let untried: Vec<_> = fixes::BY_SETTINGS
            .iter()
            .filter(|code| !fixed.contains(code))
            .collect();
        assert!(untried.is_empty(), "no row tries the fix for {untried:?}");
    }
}

#[test]
#[ignore = "long, and fetches more releases: see docs/testing.md"]
fn verdicts_match_on_further_settings_and_releases() {
    check_all(table::read("further.txt"));
}

#[test]
fn common_configurations_leave_little_room_for_unknown() {
    let rows = table::read("common.txt");
    let in_doubt = |class| {
        let cells = rows.iter().flat_map(|row| row.cells.iter().flatten());
        cells
            .filter(|(of, cell)| *of == class && cell.admits_unknown())
            .count()
    };
    for class in Class::CORE.into_iter().chain([Class::Ireduce]) {
        assert_eq!(in_doubt(class), 0, "{class}");
    }
    assert!(in_doubt(Class::Rma) * 5 <= rows.len());
}

/// Returns the findings whose fixes were tried, unless some row was left out.
fn check_all(rows: Vec<Row>) -> Option<BTreeSet<Code>> {
    let wanted = env::var("MATRIX_ROWS").unwrap_or_default();
    let chosen: Vec<&Row> = rows
        .iter()
        .filter(|row| row.to_string().contains(&wanted))
        .collect();
    assert!(!chosen.is_empty(), "no row contains {wanted:?}");

    let queue = Mutex::new(chosen.into_iter());
    let next = || queue.lock().unwrap().next();
    let work = || -> Vec<_> {
        let attempt = |row| (row, catch_unwind(AssertUnwindSafe(|| check(row))));
        std::iter::from_fn(next).map(attempt).collect()
    };
    let jobs = (thread::available_parallelism().unwrap().get() * JOBS_PER_CORE).min(MOST_JOBS);
    let outcomes: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap())
            .collect()
    });

    let failed = outcomes.iter().filter(|(_, outcome)| outcome.is_err());
    let failed: Vec<String> = failed.map(|(row, _)| row.to_string()).collect();
    assert!(
        failed.is_empty(),
        "these rows failed:\n{}",
        failed.join("\n")
    );
    let ran: Vec<_> = outcomes
        .into_iter()
        .filter_map(|(_, outcome)| outcome.unwrap())
        .collect();
    say(&format!("matrix: ran {} of {} rows", ran.len(), rows.len()));
    (ran.len() == rows.len()).then(|| ran.into_iter().flatten().collect())
}

/// Returns the findings whose fixes were tried, or `None` if the row was skipped.
fn check(row: &Row) -> Option<Vec<Code>> {
    let job = Job::new(&row.build, &row.settings)?;
    let (probe, transfers) = measure(row, &job)?;
    let Some(cells) = &row.cells else {
        assert!(
            probe.output.status != 0,
            "MPI_Init did not abort: {}",
            probe.output
        );
        return Some(fixes::try_out(job, &transfers));
    };
    assert!(probe.output.status == 0, "{}", probe.output);
    assert_self_consistent(&probe);

    let mut summary = String::new();
    let mut faults = transfers.unforeseen();
    for (class, cell) in cells {
        let (measured, said) = (transfers.of(*class), said(&probe, *class));
        summary += &format!(" {class}={said}/{measured:?}");
        faults.extend(
            cell.fault(measured, said)
                .map(|fault| format!("{class}: {fault}")),
        );
        if cell.refutes(measured, transfers.operations[class]) {
            faults.push(format!("{class}: the command predicts the opposite"));
        }
    }
    faults.extend(memory_faults(&probe, &transfers));
    println!("{row}:{summary}");
    assert!(
        faults.is_empty(),
        "{row}: {}\n{}{transfers}",
        faults.join(", "),
        probe.output
    );
    Some(match row.hosts {
        1 => fixes::try_out(job, &transfers),
        _ => Vec::new(),
    })
}

/// For each kind of memory but plain, the plugin's yes and the command's no must both be right.
/// Where plain memory works, anything but a yes needs a finding.
fn memory_faults(probe: &Probe, transfers: &Transfers) -> Vec<String> {
    let is_explained =
        (transfers.findings.iter()).any(|finding| finding.code == Code::MemoryKindUnsupported);
    let fault = |&kind: &MemoryKind| {
        let is_published = probe
            .variable("memory")
            .split(',')
            .any(|name| name == kind.to_string());
        let fault = match (transfers.memory[&kind], transfers.measured_memory[&kind]) {
            (_, Measured::Fails) if is_published => "a wrong yes",
            (Answer::No, Measured::Works) => "a wrong no",
            (Answer::Yes, _) => return None,
            _ if transfers.memory[&MemoryKind::Plain] == Answer::Yes && !is_explained => {
                "no finding says why it is no yes"
            }
            _ => return None,
        };
        Some(format!("{kind} memory: {fault}"))
    };
    MemoryKind::ALL[1..].iter().filter_map(fault).collect()
}

fn measure(row: &Row, job: &Job) -> Option<(Probe, Transfers)> {
    let aborts = row.cells.is_none();
    if row.hosts == 1 {
        return Some((job.probe(), Transfers::run(job, &[], aborts)));
    }
    let cluster = Cluster::new(&row.build, &row.settings, &vec![""; row.hosts])?;
    let (probe, application) = (
        job.compile("tests/programs/probe.c", &[]),
        job.application_options().join(" "),
    );
    let output = cluster.launch(probe, &application);
    let verified = cluster.launch(
        command(),
        &format!("{} {application}", Transfers::COMMAND.join(" ")),
    );
    Some((Probe { output }, Transfers::read(&verified, aborts)))
}

fn said(probe: &Probe, class: Class) -> Answer {
    serde_json::from_value(probe.variable(class.into()).into()).unwrap()
}

/// MPI_T and `MPI_INFO_ENV` agree, `support` follows from the classes, and each no has its cause.
fn assert_self_consistent(probe: &Probe) {
    let output = &probe.output;
    for name in Class::iter().map(<&str>::from).chain(["pml", "path"]) {
        assert_eq!(probe.variable(name), probe.info(name), "{output}");
    }
    let core = Class::CORE.map(|class| said(probe, class));
    let support = match core.into_iter().min().unwrap() {
        Answer::Yes => ("1", "true"),
        Answer::No => ("0", "false"),
        Answer::Unknown => ("0", "unknown"),
    };
    assert_eq!(
        (probe.variable("support"), probe.info("support")),
        support,
        "{output}"
    );

    let reasons = probe
        .variable("reason")
        .split(',')
        .filter_map(|code| code.parse::<Code>().ok());
    let explained: Vec<_> = reasons.flat_map(|code| code.page().affects).collect();
    for class in Class::iter().filter(|class| said(probe, *class) != Answer::Yes) {
        assert!(
            explained.contains(&&class),
            "no finding explains {class}: {output}"
        );
    }
}

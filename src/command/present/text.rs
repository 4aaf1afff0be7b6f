//! The report for people. What to type comes last, where the eye lands.

use facts::{Driver, DriverState, Facts};
use verdict::render::{self, Summary, printable};
use verdict::{Answer, Class, Finding, PmlResult, Severity, Verdict};

use super::versions::cuda_version;
use crate::present::terminal::{BOLD, DIM, colour, wrap};
use crate::survey::Survey;

const LABEL_WIDTH: usize = 12;

pub fn report(survey: &Survey, verbose: bool) -> String {
    let verdict = &survey.verdict;
    let mut sections = vec![
        headline(survey),
        operations(verdict),
        setup(survey, verbose),
        groups(survey),
    ];
    sections.extend(
        verdict
            .findings
            .iter()
            .filter(|found| verbose || found.severity != Severity::Note)
            .map(finding),
    );
    if !verbose {
        sections.push(notes(verdict));
    }
    join(sections)
}

/// Puts a blank line between those that are not empty.
pub fn join(mut sections: Vec<String>) -> String {
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn headline(survey: &Survey) -> String {
    let (verdict, facts) = (&survey.verdict, &survey.observation.facts);
    let (support, name) = (verdict.support(), open_mpi_name(facts));
    let causes = verdict.causes(&Class::CORE, support);
    let cause = causes
        .first()
        .map(|cause| format!(": {}", cause.code.page().brief))
        .unwrap_or_default();
    let sentence = match support {
        Answer::Yes if verdict.problems().next().is_some() => {
            format!("CUDA device buffers work with {name}, but read the warning")
        }
        Answer::Yes => format!("CUDA device buffers work with {name}"),
        Answer::No if facts.version.is_some() && facts.winner.is_none() => {
            format!("MPI_Init aborts with {name}{cause}")
        }
        Answer::No => format!("Device buffers fail{} with {name}{cause}", extent(survey)),
        Answer::Unknown => format!(
            "Device buffers may fail{} with {name}{cause}",
            extent(survey)
        ),
    };
    verdict_line(support, &sentence)
}

/// The classes and ranks that the verdict is due to, where that is not all of them.
fn extent(survey: &Survey) -> String {
    let (support, mut text) = (survey.verdict.support(), String::new());
    let classes: Vec<&str> = Class::CORE
        .into_iter()
        .filter(|class| survey.verdict.answer(*class) == support)
        .map(Into::into)
        .collect();
    if classes.len() < Class::CORE.len() {
        text += &format!(" in {}", classes.join(", "));
    }
    let ranks = survey
        .members
        .iter()
        .filter(|member| member.support() == support)
        .count();
    if ranks < survey.members.len() {
        text += &format!(" on {ranks} of {} ranks", survey.members.len());
    }
    text
}

pub fn verdict_line(answer: Answer, sentence: &str) -> String {
    let (style, word) = (colour(answer).bold(), answer.to_string().to_uppercase());
    wrap(
        &format!("{style}{word}{style:#}  {BOLD}{sentence}.{BOLD:#}"),
        word.len() + 2,
    )
}

pub fn open_mpi_name(facts: &Facts) -> String {
    printable(&facts.library.replacen("Open MPI v", "Open MPI ", 1))
}

fn operations(verdict: &Verdict) -> String {
    let line = |(class, &answer): (&Class, &Answer)| {
        let style = colour(answer);
        format!(
            "  {class:<LABEL_WIDTH$}{style}{answer:<9}{style:#}{DIM}{}{DIM:#}\n",
            class.description()
        )
    };
    verdict.operations.iter().map(line).collect()
}

fn setup(survey: &Survey, verbose: bool) -> String {
    let (verdict, facts) = (&survey.verdict, &survey.observation.facts);
    let mut text = row("path", &verdict.path) + &contest(&verdict.pml_selection, verbose);
    let version = facts
        .version
        .map_or("unknown".into(), |version| version.to_string());
    text += &row(
        "Open MPI",
        &format!("{version}, {}", survey.library.display()),
    );
    if let Some(mpirun) = survey.mpirun.as_ref().filter(|_| verbose) {
        text += &row("mpirun", &mpirun.to_string_lossy());
    }
    if let Some(ucx) = &facts.ucx {
        text += &row("UCX", &format!("{}, {}", ucx.version, ucx.library));
    }
    text += &row("driver", &driver(&facts.gpu.driver));
    if verbose {
        text += &detail(facts);
    }
    match survey.observation.claim {
        Some(claim) if verbose || Some(claim) != verdict.support().known() => {
            let mistaken = if verdict.support().known() == Some(!claim) {
                ", which is wrong here"
            } else {
                ""
            };
            text + &row(
                "claim",
                &format!(
                    "MPIX_Query_cuda_support() says {}{mistaken}",
                    Answer::from(claim)
                ),
            )
        }
        _ => text,
    }
}

fn row(label: &str, value: &str) -> String {
    wrap(
        &format!("  {label:<LABEL_WIDTH$}{}", printable(value)),
        LABEL_WIDTH + 2,
    )
}

/// Those that made no bid, other than ucx, are detail.
fn contest(contest: &[PmlResult], verbose: bool) -> String {
    let shown: Vec<_> = contest
        .iter()
        .filter(|pml| verbose || pml.priority.is_some() || pml.name == "ucx")
        .collect();
    let width = shown.iter().map(|pml| pml.name.len()).max().unwrap_or(0);
    let line = |(place, pml): (usize, &&PmlResult)| {
        let priority = pml
            .priority
            .map_or("no bid".into(), |priority| format!("priority {priority}"));
        let outcome = pml
            .lost_because
            .as_ref()
            .map_or("won".into(), |why| format!("lost: {why}"));
        row(
            if place == 0 { "PML" } else { "" },
            &format!("{:<width$}  {priority:<11}  {outcome}", pml.name),
        )
    };
    shown.iter().enumerate().map(line).collect()
}

fn driver(driver: &Driver) -> String {
    let Driver::Loaded {
        path,
        state,
        version,
        ..
    } = driver
    else {
        return "none".into();
    };
    let state = match state {
        DriverState::Stub => "a stub".into(),
        DriverState::Uninitialised => "not initialised".into(),
        DriverState::Devices(1) => "1 GPU".into(),
        DriverState::Devices(count) => format!("{count} GPUs"),
        DriverState::Failed(code) => format!("cuInit returns {code}"),
    };
    let version = version
        .map(|version| format!("CUDA {}, ", cuda_version(version)))
        .unwrap_or_default();
    format!("{version}{state}, {path}")
}

/// The components in play, and each setting that is not at its default.
fn detail(facts: &Facts) -> String {
    let lists: [(_, Vec<_>); 5] = [
        (
            "UCX TLs",
            facts
                .ucx_context()
                .into_iter()
                .flat_map(|ucx| &ucx.transports)
                .collect(),
        ),
        ("btl", facts.btls.iter().map(|btl| &btl.name).collect()),
        ("mtl", facts.mtl.iter().map(|mtl| &mtl.name).collect()),
        ("coll", facts.coll.iter().map(|coll| &coll.name).collect()),
        ("osc", facts.osc.iter().map(|osc| &osc.name).collect()),
    ];
    let lists = lists
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(label, names)| {
            let mut names: Vec<_> = names.into_iter().cloned().collect();
            names.sort();
            row(label, &names.join(", "))
        });
    let settings = facts.settings.values().filter(|setting| setting.is_set());
    lists
        .chain(settings.map(|setting| row("setting", &format!("{setting} ({})", setting.source))))
        .collect()
}

/// Our own two ranks are worth listing only if they disagree.
pub fn groups(survey: &Survey) -> String {
    if survey.is_uniform() && (survey.mpirun.is_some() || survey.members.len() == 1) {
        return String::new();
    }
    let mut summary = Summary::default();
    for (rank, member) in (0..).zip(&survey.members) {
        summary.add(rank, &member.host, member.brief.as_str());
    }
    format!("{BOLD}Ranks and hosts{BOLD:#}\n{summary}")
}

pub fn finding(finding: &Finding) -> String {
    let style = match finding.severity {
        Severity::Error => colour(Answer::No).bold(),
        Severity::Warning => colour(Answer::Unknown).bold(),
        Severity::Note => BOLD,
    };
    let mut text = wrap(
        &format!(
            "{style}{}[{}]{style:#} {}",
            finding.severity,
            finding.code,
            printable(&finding.message)
        ),
        2,
    );
    if let Some(source) = &finding.source {
        text += &format!("  source: {}\n", printable(source));
    }
    text += &wrap(&format!("  fix: {}", printable(&finding.fix.text)), 7);
    // Never wrapped, so that they can be pasted.
    text.extend(
        render::commands(finding).map(|command| format!("       {BOLD}{command}{BOLD:#}\n")),
    );
    text
}

fn notes(verdict: &Verdict) -> String {
    match verdict.findings.len() - verdict.problems().count() {
        0 => String::new(),
        1 => format!("{DIM}1 note: add -v to read it.{DIM:#}\n"),
        count => format!("{DIM}{count} notes: add -v to read them.{DIM:#}\n"),
    }
}

//! The report for people. What to type comes last, where the eye lands.

use textwrap::core::display_width;
use verdict::calls::Failure;
use verdict::render;
use verdict::{Answer, Class, Finding, Severity};

use super::terminal::{self, DIM, wrap_to};
use super::text::{
    finding_in, finding_title, groups, join, open_mpi_name, to_paste, verdict_line_in,
};
use super::{calls, lasting, setup};
use crate::survey::Survey;

/// The default report fits a screen of 80 by 24, with the prompt that follows it.
const COLUMNS: usize = 80;
const LINES: usize = 23;

const FEW_CRASHES: usize = 2;

/// How much the report says. Each step leaves out what the one before it does, and more.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Length {
    Verbose,
    Usual,
    /// Classes have only their names.
    NoDescriptions,
    /// Most of the calls that crash are counted, not named.
    FewCrashes,
    /// Nothing on the libraries or on speed.
    NoSetup,
    /// Findings after the first have only their title and their exports.
    OneFullFinding,
    /// Only the verdict, the groups, and the first three findings.
    Least,
}

struct Report<'a> {
    survey: &'a Survey,
    required: &'a [Class],
    width: Option<usize>,
    length: Length,
}

pub fn report(survey: &Survey, required: &[Class], verbose: bool) -> String {
    let text = |width, length| {
        Report {
            survey,
            required,
            width,
            length,
        }
        .text()
    };
    let fits = |length: &Length| {
        let rows = |line| display_width(line).div_ceil(COLUMNS).max(1);
        text(Some(COLUMNS), *length)
            .lines()
            .map(rows)
            .sum::<usize>()
            <= LINES
    };
    let lengths = [
        Length::Usual,
        Length::NoDescriptions,
        Length::FewCrashes,
        Length::NoSetup,
        Length::OneFullFinding,
    ];
    let length = match verbose {
        true => Length::Verbose,
        false => lengths.into_iter().find(fits).unwrap_or(Length::Least),
    };
    text(terminal::width(), length)
}

impl Report<'_> {
    fn text(&self) -> String {
        let (survey, width) = (self.survey, self.width);
        let headline = verdict_line_in(width, survey.verdict.support(), &headline(survey));
        let mut sections = vec![headline + &self.requirement() + &self.measured()];
        match self.length {
            Length::Verbose => sections.extend([
                calls::table(&survey.verdict),
                self.exceptions(Failure::WrongData)
                    + &self.exceptions(Failure::Crash)
                    + &calls::memory(width, &survey.verdict)
                    + &self.detours(),
                setup::full(width, survey),
            ]),
            Length::Least => {}
            _ => sections.push(self.overview()),
        }
        sections.push(groups(survey));
        let shown = self.shown_findings();
        sections.extend(
            shown
                .iter()
                .enumerate()
                .map(|(place, finding)| self.finding(place, finding)),
        );
        // A blank line sets the last one apart from a fix.
        let text = join(sections) + if shown.is_empty() { "" } else { "\n" };
        let noun = if self.length == Length::Least {
            "more finding"
        } else {
            "note"
        };
        let more = match survey.verdict.findings.len() - shown.len() {
            0 => String::new(),
            1 => format!(" and 1 {noun}"),
            count => format!(" and {count} {noun}s"),
        };
        match self.length {
            Length::Verbose => text.trim_end().to_owned() + "\n",
            _ => format!("{text}{DIM}Add -v for details{more}.{DIM:#}\n"),
        }
    }

    /// The answer behind the exit status, where `--require` has chosen other classes.
    fn requirement(&self) -> String {
        if self.required == Class::CORE {
            return String::new();
        }
        let answer = self.survey.verdict.all(self.required);
        let names: Vec<&str> = self.required.iter().map(Into::into).collect();
        verdict_line_in(
            self.width,
            answer,
            &format!("For --require {}", names.join(",")),
        )
    }

    fn measured(&self) -> String {
        let classes: Vec<&str> = self.survey.measurements.keys().map(Into::into).collect();
        if classes.is_empty() {
            return String::new();
        }
        let text = format!(
            "Measured with real transfers on {} ranks: {}. The plugin makes none, and says unknown.",
            self.survey.members.len(),
            classes.join(", ")
        );
        wrap_to(self.width, &text, 0)
    }

    fn overview(&self) -> String {
        let classes = |answer| {
            calls::classes(
                self.width,
                &self.survey.verdict,
                answer,
                self.length == Length::Usual,
            )
        };
        let mut text = [
            classes(Answer::Yes),
            self.exceptions(Failure::WrongData),
            self.exceptions(Failure::Crash),
            classes(Answer::No),
            classes(Answer::Unknown),
            calls::memory(self.width, &self.survey.verdict),
        ]
        .concat();
        if self.length < Length::NoSetup {
            text += &(self.detours() + &setup::brief(self.width, self.survey));
        }
        text
    }

    fn exceptions(&self, failure: Failure) -> String {
        // Where not even a send works, single calls are beside the point.
        if self.survey.verdict.answer(Class::P2p) == Answer::No && self.length != Length::Verbose {
            return String::new();
        }
        let mut phrases = calls::exceptions(self.survey, failure);
        if failure == Failure::Crash
            && self.length >= Length::FewCrashes
            && phrases.len() > FEW_CRASHES + 1
        {
            let more = phrases.split_off(FEW_CRASHES).len();
            phrases.push(format!("and {more} more, which -v lists"));
        }
        let label = match failure {
            Failure::WrongData => "wrong data",
            Failure::Crash => "crashes",
        };
        calls::list(self.width, label, phrases, "; ")
    }

    fn detours(&self) -> String {
        calls::list(self.width, "via host", calls::detours(self.survey), "; ")
    }

    /// A note is shown if it explains a required class, or one on which the ranks disagree.
    fn shown_findings(&self) -> Vec<&Finding> {
        let verdict = &self.survey.verdict;
        let required = self
            .required
            .iter()
            .copied()
            .filter(|class| !Class::CORE.contains(class));
        let disputed = self
            .survey
            .disputed_classes()
            .filter(|_| verdict.support() != Answer::No);
        let of_interest: Vec<_> = required.chain(disputed).collect();
        let explains =
            |class: &Class| of_interest.contains(class) && verdict.answer(*class) != Answer::Yes;
        let shown = verdict.findings.iter().filter(|finding| {
            self.length == Length::Verbose
                || finding.severity != Severity::Note
                || finding.affects.iter().any(explains)
        });
        shown
            .take(if self.length == Length::Least {
                3
            } else {
                usize::MAX
            })
            .collect()
    }

    fn finding(&self, place: usize, finding: &Finding) -> String {
        if place > 0 && self.length >= Length::OneFullFinding {
            let mut text = finding_title(self.width, finding, finding.code.page().brief);
            text.extend(render::commands(finding).map(|command| to_paste(&command)));
            return text;
        }
        let mut text = finding_in(self.width, finding);
        let lines = lasting::lines(finding, &self.survey.observation.facts);
        for in_one_file in lines.chunk_by(|a, b| a.file == b.file) {
            let condition = match in_one_file.iter().any(|line| line.beaten_by_environment) {
                true => "stop exporting the old value and ",
                false => "",
            };
            let file = render::printable(&in_one_file[0].file);
            text += &wrap_to(
                self.width,
                &format!("  to keep it, {condition}write in {file}:"),
                7,
            );
            text.extend(in_one_file.iter().map(|lasting| to_paste(&lasting.line)));
        }
        text
    }
}

pub fn headline(survey: &Survey) -> String {
    let (verdict, facts) = (&survey.verdict, &survey.observation.facts);
    let (support, name) = (verdict.support(), open_mpi_name(facts));
    let causes = verdict.causes(&Class::CORE, support);
    let cause = causes
        .first()
        .map(|cause| format!(": {}", cause.code.page().brief))
        .unwrap_or_default();
    match support {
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
    }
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

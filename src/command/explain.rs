//! `explain`: the page of a finding, a class, an MPI function or a symptom, offline.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use verdict::Code;
use verdict::manual::Topic;

use crate::present::json::SCHEMA;
use crate::present::terminal::{self, BOLD, wrap};

const NEXT_STEP: &str = "To learn which of these it is: ompi-cuda-info run -- YOUR LAUNCH LINE";

pub fn print(typed: Option<&str>, as_json: bool) -> Result<()> {
    let typed = typed.unwrap_or_default();
    let topics = Topic::find(typed);
    ensure!(
        !topics.is_empty() || typed.trim_matches([',', ' ']).is_empty(),
        "{:?} is no finding code, class, MPI function with a buffer, or error message that we know. \
         To list the codes: ompi-cuda-info explain",
        typed.chars().take(80).collect::<String>()
    );
    if as_json {
        let is_wanted =
            |code: &Code| topics.is_empty() || topics.iter().any(|topic| topic.involves(*code));
        let codes: Vec<_> = Code::iter().filter(is_wanted).map(page_json).collect();
        let text: Vec<_> = topics.iter().map(|topic| topic.page()).collect();
        return terminal::print_json(&json!({ "schema": SCHEMA, "codes": codes, "pages": text }));
    }
    if topics.is_empty() {
        return terminal::print(&list());
    }
    let mut pages: Vec<_> = topics
        .iter()
        .map(|topic| for_terminal(&topic.page()))
        .collect();
    if topics
        .iter()
        .any(|topic| matches!(topic, Topic::Symptom(_)))
    {
        pages.push(wrap(NEXT_STEP, 0));
    }
    terminal::print(&pages.join("\n"))
}

fn list() -> String {
    let mut codes: Vec<_> = Code::iter().collect();
    codes.sort_by_key(|code| (code.page().severity, code.to_string()));
    let width = codes
        .iter()
        .map(|code| code.to_string().len())
        .max()
        .unwrap_or(0);
    let line = |code: &Code| {
        wrap(
            &format!(
                "{code:<width$}  {:<7}  {}",
                code.page().severity,
                code.page().brief
            ),
            width + 11,
        )
    };
    codes.iter().map(line).collect()
}

fn for_terminal(page: &str) -> String {
    let line = |line: &str| match line.strip_prefix("## ") {
        Some(title) => format!("{BOLD}{title}{BOLD:#}\n"),
        None => wrap(line, if line.starts_with("- ") { 2 } else { 0 }),
    };
    page.lines().map(line).collect()
}

fn page_json(code: Code) -> Value {
    let page = code.page();
    json!({
        "code": code,
        "severity": page.severity,
        "owner": page.owner,
        "summary": page.brief,
        "explanation": code.explanation(),
        "fix": page.fix,
    })
}

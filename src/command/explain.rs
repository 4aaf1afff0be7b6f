//! `explain`: the catalogue of findings, offline.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use verdict::Code;
use verdict::render;

use crate::present::json::SCHEMA;
use crate::present::terminal::{self, BOLD, wrap};

pub fn print(typed: Option<&str>, as_json: bool) -> Result<()> {
    // A list is how the plugin publishes them.
    let named = typed.into_iter().flat_map(|list| list.split(','));
    let named = named
        .filter(|word| !word.trim().is_empty())
        .map(parse)
        .collect::<Result<Vec<_>>>()?;
    if as_json {
        let pages: Vec<_> = Code::iter()
            .filter(|listed| named.is_empty() || named.contains(listed))
            .map(page_json)
            .collect();
        return terminal::print_json(&json!({ "schema": SCHEMA, "codes": pages }));
    }
    match named.is_empty() {
        true => terminal::print(&list()),
        false => terminal::print(&named.into_iter().map(page).collect::<Vec<_>>().join("\n")),
    }
}

/// Takes a code as it stands in a report, such as `error[no-driver]`, and with any separators.
fn parse(typed: &str) -> Result<Code> {
    let inner = typed.rsplit('[').next().unwrap_or(typed);
    let words: Vec<_> = inner
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    words.join("-").parse().ok().with_context(|| {
        format!("no finding has the code {typed:?}. To list them: ompi-cuda-info explain")
    })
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

fn page(code: Code) -> String {
    let line = |line: &str| match line.strip_prefix("## ") {
        Some(title) => format!("{BOLD}{title}{BOLD:#}\n"),
        None => wrap(line, 0),
    };
    render::page(code).lines().map(line).collect()
}

fn page_json(code: Code) -> Value {
    let page = code.page();
    json!({ "code": code, "severity": page.severity, "summary": page.brief, "explanation": code.explanation(), "fix": page.fix })
}

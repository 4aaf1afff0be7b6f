//! Findings as text, and outside text made safe to print.

use crate::Finding;
use std::fmt::Write;

/// Text from outside, made harmless to a terminal: control characters are shown as escapes.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_control() {
            true => safe.extend(c.escape_default()),
            false => safe.push(c),
        }
    }
    safe
}

/// A shell command that sets a variable, or with `None` unsets it.
pub fn assignment(name: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => format!(
            "export {name}={}",
            shlex::Quoter::new()
                .allow_nul(true)
                .quote(value)
                .unwrap_or_default()
        ),
        None => format!("unset {name}"),
    }
}

/// The shell commands of a finding's fix.
pub fn commands(finding: &Finding) -> impl Iterator<Item = String> {
    finding
        .fix
        .env
        .iter()
        .map(|(name, value)| printable(&assignment(name, value.as_deref())))
}

/// Code, cause, source and fix, on indented lines.
pub fn finding(finding: &Finding) -> String {
    let mut text = format!("  [{}] {}\n", finding.code, printable(&finding.message));
    if let Some(source) = &finding.source {
        let _ = writeln!(text, "    source: {}", printable(source));
    }
    let _ = writeln!(text, "    fix: {}", printable(&finding.fix.text));
    for command in commands(finding) {
        let _ = writeln!(text, "      {command}");
    }
    text
}

/// The items joined by commas, leaving out those that would pass `limit` bytes. Never empty.
pub fn cut_list(text: &str, limit: usize) -> &str {
    if (1..=limit).contains(&text.len()) {
        return text;
    }
    let fits = |end: &usize| *end <= limit;
    let ends = text
        .match_indices(',')
        .map(|(comma, _)| comma)
        .chain([text.len()]);
    let end = ends
        .take_while(fits)
        .last()
        .or_else(|| (0..=limit).rfind(|end| text.is_char_boundary(*end)));
    Some(&text[..end.unwrap_or(0)])
        .filter(|cut| !cut.is_empty())
        .unwrap_or("none")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_cut_at_a_comma_and_never_empty() {
        assert_eq!(cut_list("one,two,three", 13), "one,two,three");
        assert_eq!(cut_list("one,two,three", 12), "one,two");
        assert_eq!(cut_list("ééé", 3), "é");
        assert_eq!(cut_list("", 255), "none");
    }

    #[test]
    fn outside_text_stays_text() {
        assert_eq!(printable("a\x1b[2J\nb"), "a\\u{1b}[2J\\nb");
        assert_eq!(assignment("X", Some("$(id); x")), "export X='$(id); x'");
        assert_eq!(assignment("X", Some("")), "export X=''");
        assert_eq!(assignment("X", None), "unset X");
    }

    #[test]
    fn fuzzed_lists_are_cut_to_a_legal_info_value() {
        fuzz::with_tokens(&[",", "no-driver", "é"], |list| {
            let cut = cut_list(list, 20);
            assert!((1..=20).contains(&cut.len()) && (cut == "none" || list.starts_with(cut)));
        });
    }
}

//! Finds the line of a configuration file that holds a setting. The value that counts is never
//! taken from here: Open MPI and UCX are asked for it.

use facts::{Setting, Source};
use std::path::Path;

/// Both libraries read bytes, and get past a byte-order mark.
fn read(path: &Path) -> String {
    let bytes = std::fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    text.trim_start_matches('\u{feff}').into()
}

/// The assignments to wanted names in one of Open MPI's parameter files.
pub fn of_open_mpi(path: &Path, wanted: &dyn Fn(&str) -> bool) -> Vec<Setting> {
    let mut lines = Lines::new(path, wanted);
    lines.scan_open_mpi(&read(path));
    lines.found
}

/// The assignments in a `ucx.conf` to names that contain one of `parts`, whichever CPU their section is for.
pub fn of_ucx(path: &Path, parts: &[&str]) -> Vec<Setting> {
    let wanted = |text: &str| parts.iter().any(|part| text.contains(part));
    let (mut lines, contents) = (Lines::new(path, &wanted), read(path));
    // Most files have none, and a search costs far less than a scan.
    if !contents.is_empty() && wanted(&contents) {
        lines.scan_ucx(&contents);
    }
    lines.found
}

struct Lines<'a> {
    path: &'a Path,
    wanted: &'a dyn Fn(&str) -> bool,
    found: Vec<Setting>,
}

impl<'a> Lines<'a> {
    fn new(path: &'a Path, wanted: &'a dyn Fn(&str) -> bool) -> Self {
        let found = Vec::new();
        Self {
            path,
            wanted,
            found,
        }
    }

    fn add(&mut self, name: &str, value: &str, number: usize) {
        if (self.wanted)(name) {
            let source = Source::File(format!("{}:{number}", self.path.display()));
            let setting = Setting::new(name, value.trim_ascii(), source);
            self.found.push(setting);
        }
    }

    /// Follows `opal/util/keyval/keyval_lex.l` of 5.0.10, where a comment after a value is part of
    /// that value.
    fn scan_open_mpi(&mut self, contents: &str) {
        let mut in_comment = false;
        for (line, number) in contents.lines().zip(1..) {
            let mut line = line.trim_ascii();
            in_comment |= line.starts_with("/*");
            if in_comment {
                let Some((_, rest)) = line.split_once("*/") else {
                    continue;
                };
                (line, in_comment) = (rest.trim_ascii(), false);
            }
            if line.starts_with('-') {
                let mut words = line.split_ascii_whitespace();
                while words.any(|word| matches!(word, "-mca" | "--mca")) {
                    if let Some((name, value)) = words.next().zip(words.next()) {
                        self.add(name, value.trim_matches(['"', '\'']), number);
                    }
                }
            } else if let Some((name, value)) = line.split_once('=') {
                self.add(name.trim_ascii(), value, number);
            }
        }
    }

    /// Follows `src/ucs/config/ini.c` of UCX 1.19, where an indented line replaces the value above.
    fn scan_ucx(&mut self, contents: &str) {
        let mut name_above = "";
        for (whole, number) in contents.lines().zip(1..) {
            let line = whole.trim_ascii();
            if line.is_empty() || line.starts_with(['#', ';']) {
                continue;
            }
            if !name_above.is_empty() && !whole.starts_with(line) {
                self.add(name_above, line, number);
            } else if line.starts_with('[') {
                name_above = "";
            } else if let Some(at) = line.bytes().position(|byte| matches!(byte, b'=' | b':')) {
                name_above = line[..at].trim_ascii();
                let value = &line[at + 1..];
                let is_comment = |pair: &[u8]| pair[0].is_ascii_whitespace() && pair[1] == b';';
                let end = value.as_bytes().windows(2).position(is_comment);
                self.add(name_above, &value[..end.unwrap_or(value.len())], number);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATH: &str = "f";

    fn scanned(contents: &str, scan: fn(&mut Lines<'static>, &str)) -> Vec<String> {
        let mut lines = Lines::new(Path::new(PATH), &|name| ["UCX_TLS", "btl"].contains(&name));
        scan(&mut lines, contents);
        let describe = |setting: &Setting| format!("{} {setting}", setting.source);
        lines.found.iter().map(describe).collect()
    }

    #[test]
    fn open_mpi_files_have_block_comments_and_mpirun_options() {
        let file =
            "# btl = a\n/* old\nbtl = b\n*/ btl=c\r\n--mca pml ob1 -mca btl 'd'\n\tbtl = e # f";
        assert_eq!(
            scanned(file, Lines::scan_open_mpi),
            ["f:4 btl=c", "f:5 btl=d", "f:6 btl=e # f"]
        );
    }

    #[test]
    fn ucx_files_have_trailing_comments_colons_and_indented_lines() {
        let file = ";UCX_TLS=a\nUCX_TLS = b ; c\r\n[x]\n UCX_TLS: d;e\n\n  f\nA=1\n UCX_TLS=g";
        assert_eq!(
            scanned(file, Lines::scan_ucx),
            ["f:2 UCX_TLS=b", "f:4 UCX_TLS=d;e", "f:6 UCX_TLS=f"]
        );
    }

    #[test]
    fn fuzzed_files_give_only_values_that_are_on_the_named_line() {
        let tokens = &[
            "UCX_TLS", "btl", "=", ":", "\n", "\r\n", "#", " ", ";", "[é]", "/*", "*/", "-mca ",
        ];
        fuzz::with_tokens(tokens, |contents| {
            let mut lines = Lines::new(Path::new(PATH), &|_| true);
            lines.scan_ucx(contents);
            lines.scan_open_mpi(contents);
            for setting in lines.found {
                let number: usize = setting.source.to_string()[2..].parse().unwrap();
                let line = contents.lines().nth(number - 1).unwrap();
                assert!(line.contains(&setting.value));
            }
        });
    }
}

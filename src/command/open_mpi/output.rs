//! Keeps the start of what a job prints. A hung job can print megabytes a second.

use std::collections::HashMap;

const KEPT_BYTES: usize = 32 * 1024;
const EXCERPT_LINES: usize = 12;
const EXCERPT_WIDTH: usize = 400;

/// Open MPI frames each message with these.
const RULE: &str = "--------------------------------------------------------------------------";

/// What Open MPI prints after every failure, whatever the cause.
const STOCK_BOXES: [&str; 2] = [
    "Per user-direction",
    "detected that one or more processes exited",
];
const STOCK_LINES: [&str; 11] = [
    "*** reported by process",
    "*** Unknown error",
    "seconds before aborting",
    "_ERROR_LOG: ",
    "*** An error occurred in MPI_Init",
    "*** on a NULL communicator",
    "*** MPI_ERRORS_ARE_FATAL",
    "***    and ",
    "Local abort before MPI_INIT",
    "sent help message",
    "orte_base_help_aggregate",
];
const PREAMBLE_END: &str = "developer):";

/// A line printed this often without any progress comes from a loop that retries for ever.
const LOOP_LINES: usize = 10_000;

#[derive(Default)]
pub struct Output {
    start: Vec<u8>,
    /// How often each of the first few different lines has come since the last progress.
    repeats: HashMap<Vec<u8>, usize>,
}

impl Output {
    pub fn push(&mut self, bytes: &[u8]) {
        let room = KEPT_BYTES - self.start.len();
        self.start.extend(&bytes[..bytes.len().min(room)]);
        for line in bytes
            .split(|&byte| byte == b'\n')
            .filter(|line| !line.is_empty())
        {
            if let Some(count) = self.repeats.get_mut(line) {
                *count += 1;
            } else if self.repeats.len() < 100 {
                self.repeats.insert(line.to_vec(), 1);
            }
        }
    }

    pub fn note_progress(&mut self) {
        self.repeats.clear();
    }

    pub fn is_looping(&self) -> bool {
        self.repeats.values().any(|&count| count >= LOOP_LINES)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.start).replace('\0', "")
    }

    /// The first lines that say something, without Open MPI's rules, repeats and stock phrases.
    pub fn excerpt(&self) -> Vec<String> {
        let text = self.text();
        let telling = text
            .split(RULE)
            .filter(|part| !STOCK_BOXES.iter().any(|phrase| part.contains(phrase)))
            .map(|part| part.rsplit(PREAMBLE_END).next().unwrap_or(part))
            .flat_map(str::lines)
            .map(str::trim)
            .filter(|line| {
                line.contains(char::is_alphanumeric)
                    && !STOCK_LINES.iter().any(|phrase| line.contains(phrase))
            });
        let mut lines: Vec<String> = Vec::new();
        for line in telling.map(|line| line.chars().take(EXCERPT_WIDTH).collect()) {
            if lines.contains(&line) {
                continue;
            }
            if lines.len() == EXCERPT_LINES {
                lines[EXCERPT_LINES - 1] += " [...]";
                break;
            }
            lines.push(line);
        }
        lines
    }

    /// The excerpt as the end of a message; empty if nothing was printed.
    pub fn quotation(&self) -> String {
        match self.excerpt().join("\n  ") {
            lines if lines.is_empty() => lines,
            lines => format!(". It printed:\n  {lines}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_capped_and_its_excerpt_has_no_rules_or_repeats() {
        let mut output = Output::default();
        output.push(b"-----\n  cause\n\n");
        for _ in 0..100_000 {
            output.push(b"errno 4\n");
        }
        assert_eq!(output.text().len(), KEPT_BYTES);
        assert_eq!(output.excerpt()[..2], ["cause", "errno 4"]);
    }

    #[test]
    fn only_the_same_line_over_and_over_is_a_loop() {
        let mut output = Output::default();
        for fragment in 0..2 * LOOP_LINES {
            output.push(format!("sent fragment {fragment}\n").as_bytes());
        }
        assert!(!output.is_looping());
        output.note_progress();
        output.push(&b"rank 0 failed\nrank 1 failed\n".repeat(LOOP_LINES));
        assert!(output.is_looping());
    }
}

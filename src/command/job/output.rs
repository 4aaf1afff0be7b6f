//! Keeps the start of what a job prints. A hung job can print megabytes a second.

const KEPT_BYTES: usize = 32 * 1024;
const EXCERPT_LINES: usize = 12;

#[derive(Default)]
pub struct Output(Vec<u8>);

impl Output {
    pub fn push(&mut self, bytes: &[u8]) {
        let room = KEPT_BYTES - self.0.len();
        self.0.extend(&bytes[..bytes.len().min(room)]);
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).replace('\0', "")
    }

    /// The first lines that say something, without Open MPI's rules and repeats.
    pub fn excerpt(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for line in self.text().lines().map(|line| line.trim().to_owned()) {
            if line.contains(char::is_alphanumeric)
                && !lines.contains(&line)
                && lines.len() < EXCERPT_LINES
            {
                lines.push(line);
            }
        }
        lines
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
}

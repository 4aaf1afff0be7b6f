//! Reads a time limit from the command line.

use std::time::Duration;

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.trim().trim_end_matches('s').trim_end().parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= 86_400.0 => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds above 0 and at most 86400"),
    }
}

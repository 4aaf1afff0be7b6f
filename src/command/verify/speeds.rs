//! The results of `verify --bandwidth` for people.

use verdict::render::printable;

use super::record::size;
use crate::present::terminal::{BOLD, wrap};
use crate::protocol::{
    BANDWIDTH_BYTES, Bandwidth, Comparison, FallbackSpeed, LATENCY_BYTES, Speed,
};

pub fn speeds(bandwidth: &Bandwidth) -> String {
    let fallback = match (&bandwidth.fallback, &bandwidth.fallback_skipped) {
        (Some(speed), _) => format!("\n{}", comparisons(speed)),
        (None, Some(why)) => {
            let line = format!("  The fallback was not timed: {}", printable(why));
            format!("\n{}", wrap(&line, 2))
        }
        (None, None) => String::new(),
    };
    under_own_settings(bandwidth) + &fallback
}

fn under_own_settings(bandwidth: &Bandwidth) -> String {
    let line = |label, speed: Option<&Speed>| match speed {
        Some(speed) => format!(
            "  {label:<23}{:>11.1} us{:>14.0} MB/s\n",
            speed.latency_us, speed.megabytes_per_second
        ),
        None => format!("  {label:<23}{:>14}{:>19}\n", "fails", "fails"),
    };
    let (latency, rate) = (
        format!("latency, {}", size(LATENCY_BYTES)),
        format!("bandwidth, {}", size(BANDWIDTH_BYTES)),
    );
    format!(
        "  {BOLD}{:<23}{latency:>14}{rate:>19}{BOLD:#}\n",
        "device to device"
    ) + &line("device pointers", bandwidth.direct.as_ref())
        + &line("staged through the host", Some(&bandwidth.staged))
}

fn comparisons(speed: &FallbackSpeed) -> String {
    let line = |label: String, row: &Comparison, other| {
        let ratio = match row.speedup.zip(row.other_us) {
            Some((ratio, us)) => format!("{ratio:.2} times as fast as {other} ({us:.0} us)"),
            None => format!("{other} is not known to carry it"),
        };
        let start = format!("  {label:<23}{:>11.0} us  ", row.fallback_us);
        wrap(&format!("{start}{ratio}"), start.len())
    };
    let mut text = format!("  {BOLD}{:<23}{:>14}{BOLD:#}\n", "the fallback", "one way");
    for row in &speed.contiguous {
        text += &line(size(row.bytes), row, "staging by hand");
    }
    let face = &speed.halo_face;
    let label = format!(
        "halo face, {} x {}",
        face.blocks,
        size(face.bytes / face.blocks)
    );
    text += &line(label, face, "Open MPI's CUDA support");
    let notes = [
        "  Each pair is from one job and one transport. By hand is cudaMemcpy through malloc memory.",
        "  The fallback was made to stage these messages. In a job it stages only what may fail.",
    ];
    text + &notes.map(|note| wrap(note, 2)).concat()
}

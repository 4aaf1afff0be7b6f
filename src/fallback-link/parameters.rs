//! `mpi_cuda_fallback` and `mpi_cuda_fallback_max_pinned`.

use facts::{FallbackMode, parse_flag};
use ompi::parameter::Parameter;

static MODE: Parameter = Parameter::new(
    "cuda_fallback",
    c"off",
    "What happens when a device buffer reaches a call that cannot take it (abort: stop the job and say why, stage: copy it through host memory)",
    "off, abort or stage",
);
static MOST_PINNED: Parameter = Parameter::new(
    "cuda_fallback_max_pinned",
    c"256M",
    "How much pinned host memory each rank may use for staging, past which it uses pageable memory",
    "a number of bytes, which may end in K, M or G",
);

#[derive(Clone, Copy)]
pub struct Settings {
    pub mode: FallbackMode,
    pub most_pinned_bytes: usize,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        mode: FallbackMode::Off,
        most_pinned_bytes: 256 << 20,
    };

    /// Registers the parameters and reads them. `unset` is the mode where the user gives none.
    pub fn register(unset: FallbackMode, complaints: &mut Vec<String>) -> Self {
        let mut settings = Self::DEFAULT;
        MODE.register_and_read(&mut settings.mode, complaints, parse_mode);
        MOST_PINNED.register_and_read(&mut settings.most_pinned_bytes, complaints, parse_bytes);
        if unset != FallbackMode::Off
            && ompi::vars::mca("mpi_cuda_fallback").is_none_or(|mode| !mode.is_set())
        {
            settings.mode = unset;
        }
        settings
    }
}

fn parse_mode(value: &str) -> Option<FallbackMode> {
    match value {
        "stage" => Some(FallbackMode::Stage),
        "abort" => Some(FallbackMode::Abort),
        "none" => Some(FallbackMode::Off),
        _ => (parse_flag(value) == Some(false)).then_some(FallbackMode::Off),
    }
}

/// As in Open MPI's own sizes, a K is 1024.
fn parse_bytes(value: &str) -> Option<usize> {
    let (number, unit) = value.split_at(value.bytes().take_while(u8::is_ascii_digit).count());
    let shift = match unit.trim_start() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        _ => return None,
    };
    number.parse::<usize>().ok()?.checked_mul(1 << shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_may_have_a_unit() {
        assert_eq!(parse_bytes("0"), Some(0));
        assert_eq!(parse_bytes("64 kib"), Some(64 << 10));
        assert_eq!(
            parse_bytes("256m"),
            Some(Settings::DEFAULT.most_pinned_bytes)
        );
        for bad in ["m", "-1", "1.5g", "2t", "99999999999999g"] {
            assert_eq!(parse_bytes(bad), None, "{bad}");
        }
    }

    #[test]
    fn true_names_no_mode() {
        assert_eq!(parse_mode("off"), Some(FallbackMode::Off));
        assert_eq!(parse_mode("0"), Some(FallbackMode::Off));
        assert_eq!(parse_mode("1"), None);
    }

    #[test]
    fn fuzzed_sizes_are_refused_or_begin_with_a_digit() {
        fuzz::with_tokens(&["1", "9999999999", "k", "g", "ib", " ", "é"], |value| {
            assert!(parse_bytes(value).is_none() || value.as_bytes()[0].is_ascii_digit());
        });
    }
}

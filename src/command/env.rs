//! `env`: shell lines that give the verdict to programs which cannot find it out.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Result, bail};
use facts::parse_flag;
use verdict::Answer;

use crate::present::terminal;

const PETSC_OPTION: &str = "-use_gpu_aware_mpi";

/// GROMACS goes by whether these exist, whatever their value.
const GROMACS_YES: &str = "GMX_FORCE_GPU_AWARE_MPI";
const GROMACS_NO: &str = "GMX_DISABLE_DIRECT_GPU_COMM";

pub fn print(support: Answer) -> Result<u8> {
    let Some(supported) = support.known() else {
        bail!(
            "cannot tell whether device buffers work, so nothing is exported. Run ompi-cuda-info to see why"
        );
    };
    let exports = Exports::new(supported, |name| env::var_os(name))?;
    for setting in &exports.kept {
        terminal::warn(&format!(
            "keeping your {setting}, although the answer here is {support}"
        ));
    }
    terminal::print_raw(&exports.script)?;
    Ok(0)
}

#[derive(Default)]
struct Exports {
    script: Vec<u8>,
    /// The user's own settings, left alone although they may not agree with the verdict.
    kept: Vec<String>,
}

impl Exports {
    fn new(supported: bool, current: impl Fn(&str) -> Option<OsString>) -> Result<Self> {
        let (word, digit) = if supported {
            ("true", "1")
        } else {
            ("false", "0")
        };
        let (gromacs, contrary) = if supported {
            (GROMACS_YES, GROMACS_NO)
        } else {
            (GROMACS_NO, GROMACS_YES)
        };
        let mut exports = Self::default();
        for (name, value) in [
            ("JULIA_MPI_HAS_CUDA", word),
            ("MPI4JAX_USE_CUDA_MPI", digit),
            ("TPETRA_ASSUME_GPU_AWARE_MPI", digit),
        ] {
            match current(name) {
                Some(set)
                    if !set.is_empty() && parse_flag(&set.to_string_lossy()) != Some(supported) =>
                {
                    exports.kept.push(format!("{name}={}", set.display()))
                }
                _ => exports.export(name, value.as_bytes())?,
            }
        }

        let mut options = current("PETSC_OPTIONS").unwrap_or_default();
        let text = options.to_string_lossy().into_owned();
        let mut words = text.split_whitespace();
        if !words.any(|word| word.eq_ignore_ascii_case(PETSC_OPTION)) {
            options.push(format!(
                "{}{PETSC_OPTION} {digit}",
                if text.is_empty() { "" } else { " " }
            ));
            exports.export("PETSC_OPTIONS", options.as_bytes())?;
        } else if words.next().and_then(parse_flag).unwrap_or(true) != supported {
            exports
                .kept
                .push(format!("{PETSC_OPTION} in PETSC_OPTIONS"));
        }

        match current(contrary) {
            Some(_) => exports.kept.push(contrary.to_owned()),
            None => exports.export(gromacs, b"1")?,
        }
        Ok(exports)
    }

    fn export(&mut self, name: &str, value: &[u8]) -> Result<()> {
        let quoted = shlex::bytes::try_quote(value)?;
        self.script
            .extend([b"export ", name.as_bytes(), b"=", &quoted, b"\n"].concat());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::process::Command;

    use super::*;

    fn with(supported: bool, set: &[(&str, &[u8])]) -> Exports {
        let current = |name: &str| {
            set.iter()
                .find(|pair| pair.0 == name)
                .map(|pair| OsStr::from_bytes(pair.1).into())
        };
        Exports::new(supported, current).unwrap()
    }

    #[test]
    fn petsc_options_survive_the_shell_byte_for_byte() {
        let options = b"-a '$(echo x)' \"`b`\" \\ !c\n-d \xff;";
        let mut script = with(false, &[("PETSC_OPTIONS", options)]).script;
        script.extend(b"printf %s \"$PETSC_OPTIONS\"");
        let shell = Command::new("sh")
            .arg("-c")
            .arg(OsStr::from_bytes(&script))
            .output()
            .unwrap();
        assert_eq!(
            shell.stdout,
            [options.as_slice(), b" -use_gpu_aware_mpi 0"].concat()
        );
    }

    #[test]
    fn what_the_user_has_chosen_is_kept_and_named() {
        let exports = with(
            true,
            &[
                ("JULIA_MPI_HAS_CUDA", b"false"),
                ("PETSC_OPTIONS", b"-use_gpu_aware_mpi 0"),
                (GROMACS_NO, b""),
            ],
        );
        assert_eq!(
            exports.script,
            b"export MPI4JAX_USE_CUDA_MPI=1\nexport TPETRA_ASSUME_GPU_AWARE_MPI=1\n"
        );
        assert_eq!(exports.kept.len(), 3);
    }

    #[test]
    fn a_second_run_neither_repeats_the_petsc_option_nor_complains() {
        let exports = with(
            true,
            &[
                ("MPI4JAX_USE_CUDA_MPI", b"1"),
                ("PETSC_OPTIONS", b"-x -use_gpu_aware_mpi 1"),
            ],
        );
        assert!(!String::from_utf8(exports.script).unwrap().contains("PETSC"));
        assert!(exports.kept.is_empty());
    }
}

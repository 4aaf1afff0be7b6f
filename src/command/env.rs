//! `env`: shell lines that give the verdict to programs which cannot find it out.

use std::collections::BTreeMap;
use std::env;
use std::os::unix::ffi::OsStringExt;

use anyhow::{Result, bail};
use facts::parse_flag;
use verdict::{Answer, Code, MemoryKind};

use crate::present::terminal;
use crate::survey::Survey;

/// Lists what we have exported as `NAME=VALUE` words, so that a later run can tell it from the
/// user's own settings. For PETSc the value is that of our one option.
const RECORD: &str = "OMPI_CUDA_INFO_EXPORTED";

/// Each with its values for no and for yes.
const FLAGS: [(&str, [&str; 2]); 3] = [
    ("JULIA_MPI_HAS_CUDA", ["false", "true"]),
    ("MPI4JAX_USE_CUDA_MPI", ["0", "1"]),
    ("TPETRA_ASSUME_GPU_AWARE_MPI", ["0", "1"]),
];

/// With this value CUDA.jl allocates with `cudaMalloc`.
const JULIA_POOL: (&str, &str) = ("JULIA_CUDA_MEMORY_POOL", "none");

const PETSC: &str = "PETSC_OPTIONS";
const PETSC_OPTION: &str = "-use_gpu_aware_mpi";

/// GROMACS goes by whether these exist, whatever their value. Before 2025, it passes device buffers
/// to MPI only if it also has the second of those for yes.
const GROMACS_YES: [&str; 2] = ["GMX_FORCE_GPU_AWARE_MPI", "GMX_ENABLE_DIRECT_GPU_COMM"];
const GROMACS_NO: [&str; 1] = ["GMX_DISABLE_DIRECT_GPU_COMM"];

/// Values are bytes, since the user's need not be UTF-8.
type Environment = BTreeMap<&'static str, Vec<u8>>;

pub fn print(survey: &Survey) -> Result<u8> {
    let verdict = &survey.verdict;
    let other_vendor = verdict
        .findings
        .iter()
        .any(|found| found.code == Code::OtherVendorGpu);
    let supported = verdict.support().known().filter(|_| !other_vendor);
    let current = names().filter_map(|name| Some((name, env::var_os(name)?.into_vec())));
    let mut exports = Exports::new(supported, current.collect());
    if supported == Some(true) && verdict.on_memory(MemoryKind::Pool) != Answer::Yes {
        exports.avoid_pools();
    }
    terminal::print_raw(&exports.script()?)?;
    if other_vendor {
        bail!(
            "this node's GPU is not NVIDIA's, and this command judges CUDA only, so nothing is exported"
        );
    } else if supported.is_none() {
        bail!(
            "cannot tell whether device buffers work, so nothing is exported. Run ompi-cuda-info to see why"
        );
    }
    if !survey.measurements.is_empty() {
        let classes: Vec<&str> = survey.measurements.keys().map(Into::into).collect();
        terminal::print_raw(
            format!("# Measured with real transfers: {}\n", classes.join(", ")).as_bytes(),
        )?;
    }
    for setting in &exports.kept {
        let support = match setting.starts_with(JULIA_POOL.0) {
            true => format!(
                "{} for memory from a pool",
                verdict.on_memory(MemoryKind::Pool)
            ),
            false => verdict.support().to_string(),
        };
        terminal::warn(&format!(
            "keeping your {setting}, although the answer here is {support}"
        ));
    }
    Ok(0)
}

fn names() -> impl Iterator<Item = &'static str> {
    let flags = FLAGS.into_iter().map(|(name, _)| name);
    flags
        .chain([JULIA_POOL.0, PETSC])
        .chain(GROMACS_YES)
        .chain(GROMACS_NO)
        .chain([RECORD])
}

struct Exports {
    before: Environment,
    after: Environment,
    /// The user's own settings, left alone although they do not agree with the verdict.
    kept: Vec<String>,
}

impl Exports {
    /// With no answer, it only takes back what an earlier run has exported.
    fn new(supported: Option<bool>, current: Environment) -> Self {
        let mut exports = Self {
            after: without_ours(current.clone()),
            before: current,
            kept: Vec::new(),
        };
        if let Some(supported) = supported {
            exports.flags(supported);
            exports.petsc(supported);
            exports.gromacs(supported);
        }
        exports
    }

    fn flags(&mut self, supported: bool) {
        for (name, values) in FLAGS {
            match self.text(name) {
                users if users.is_empty() => self.set(name, values[usize::from(supported)]),
                users if parse_flag(&users) != Some(supported) => {
                    self.kept.push(format!("{name}={users}"))
                }
                _ => {}
            }
        }
    }

    fn avoid_pools(&mut self) {
        let (name, value) = JULIA_POOL;
        match self.text(name) {
            users if users.is_empty() => self.set(name, value),
            users if users != value => self.kept.push(format!("{name}={users}")),
            _ => {}
        }
    }

    fn petsc(&mut self, supported: bool) {
        let options = self.text(PETSC);
        let mut words = options.split_whitespace();
        if !words.any(|word| word.eq_ignore_ascii_case(PETSC_OPTION)) {
            let digit = u8::from(supported);
            self.append(PETSC, &format!("{PETSC_OPTION} {digit}"));
            self.append(RECORD, &format!("{PETSC}={digit}"));
        } else if words.next().and_then(parse_flag).unwrap_or(true) != supported {
            self.kept.push(format!("{PETSC_OPTION} in {PETSC}"));
        }
    }

    fn gromacs(&mut self, supported: bool) {
        let (wanted, contrary) = match supported {
            true => (&GROMACS_YES[..], GROMACS_NO[0]),
            false => (&GROMACS_NO[..], GROMACS_YES[0]),
        };
        if self.after.contains_key(contrary) {
            return self.kept.push(contrary.into());
        }
        for name in wanted {
            if !self.after.contains_key(name) {
                self.set(name, "1");
            }
        }
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(self.after.get(name).map_or(&[], Vec::as_slice)).into_owned()
    }

    fn set(&mut self, name: &'static str, value: &str) {
        self.after.insert(name, value.into());
        self.append(RECORD, &format!("{name}={value}"));
    }

    fn append(&mut self, name: &'static str, words: &str) {
        let value = self.after.entry(name).or_default();
        value.extend((!value.is_empty()).then_some(b' '));
        value.extend(words.bytes());
    }

    /// It repeats what we own even if that is unchanged, so that it can be saved to a file.
    fn script(&self) -> Result<Vec<u8>> {
        let (record, mut script) = (self.text(RECORD), Vec::new());
        for name in names() {
            let is_ours = name == RECORD || record.contains(&format!("{name}="));
            match (self.before.get(name), self.after.get(name)) {
                (before, Some(value)) if is_ours || before != Some(value) => {
                    let quoted = shlex::bytes::try_quote(value)?;
                    script.extend([b"export ", name.as_bytes(), b"=", &quoted, b"\n"].concat());
                }
                (Some(_), None) => script.extend(format!("unset {name}\n").bytes()),
                _ => {}
            }
        }
        Ok(script)
    }
}

/// Removes what an earlier run has exported, unless the user has changed it since.
fn without_ours(mut environment: Environment) -> Environment {
    let record = environment.remove(RECORD).unwrap_or_default();
    let record = String::from_utf8_lossy(&record);
    for (name, exported) in record.split(' ').filter_map(|word| word.split_once('=')) {
        let Some(value) = environment.get_mut(name) else {
            continue;
        };
        if name == PETSC {
            let option = format!("{PETSC_OPTION} {exported}");
            let mut windows = value.windows(option.len());
            if let Some(start) = windows.position(|window| window == option.as_bytes()) {
                // With the space that `append` put before it.
                value.drain(start.saturating_sub(1)..start + option.len());
            }
        } else if value == exported.as_bytes() {
            value.clear();
        }
        if value.is_empty() {
            environment.remove(name);
        }
    }
    environment
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::process::Command;

    use super::*;

    fn with(supported: bool, set: &[(&'static str, &[u8])]) -> Exports {
        let current = set.iter().map(|(name, value)| (*name, value.to_vec()));
        Exports::new(Some(supported), current.collect())
    }

    #[test]
    fn petsc_options_survive_the_shell_byte_for_byte() {
        let options = b"-a '$(echo x)' \"`b`\" \\ !c\n-d \xff;";
        let mut script = with(false, &[(PETSC, options)]).script().unwrap();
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
        let users: [(_, &[u8]); 3] = [
            ("JULIA_MPI_HAS_CUDA", b"false"),
            (PETSC, b"-use_gpu_aware_mpi 0"),
            (GROMACS_NO[0], b""),
        ];
        let exports = with(true, &users);
        assert_eq!(
            String::from_utf8(exports.script().unwrap()).unwrap(),
            "export MPI4JAX_USE_CUDA_MPI=1\nexport TPETRA_ASSUME_GPU_AWARE_MPI=1\n\
             export OMPI_CUDA_INFO_EXPORTED='MPI4JAX_USE_CUDA_MPI=1 TPETRA_ASSUME_GPU_AWARE_MPI=1'\n"
        );
        assert_eq!(exports.kept.len(), 3);
    }

    #[test]
    fn a_second_run_gives_what_a_first_one_would_have() {
        let users: [&[(_, &[u8])]; 3] = [
            &[],
            &[(PETSC, b"-x \xff"), ("MPI4JAX_USE_CUDA_MPI", b"0")],
            &[(PETSC, b"-use_gpu_aware_mpi 0"), (GROMACS_YES[1], b"1")],
        ];
        for set in users {
            for first in [false, true] {
                let earlier = with(first, set);
                for second in [Some(false), Some(true), None] {
                    let again = Exports::new(second, earlier.after.clone());
                    let fresh = Exports::new(second, earlier.before.clone());
                    assert_eq!((again.after, again.kept), (fresh.after, fresh.kept));
                }
            }
        }
    }

    #[test]
    fn a_value_that_the_user_has_changed_since_is_the_users() {
        let mut environment = with(false, &[]).after;
        environment.insert("JULIA_MPI_HAS_CUDA", b"true".into());
        environment.get_mut(PETSC).unwrap().extend(b" -log_view");
        let exports = Exports::new(Some(false), environment);
        assert_eq!(exports.kept, ["JULIA_MPI_HAS_CUDA=true"]);
        assert_eq!(exports.text(PETSC).trim(), "-log_view -use_gpu_aware_mpi 0");
    }
}

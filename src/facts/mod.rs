//! What was seen in one process, as plain values.

mod gpu;
mod list;
mod setting;
mod transport;

pub use gpu::{Driver, DriverState, Gpu, Nodes};
pub use list::List;
pub use setting::{Setting, Source, parse_flag};
pub use transport::{Btl, Candidate, Mtl, Outcome, Ucx, UcxContext, UcxMatch};

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// Everything that a verdict depends on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// How the MPI library names itself, such as `Open MPI v5.0.10`.
    pub library: String,
    /// `None` when we cannot vouch for the library's version or layout; nothing else is then seen.
    pub version: Option<Version>,
    pub job: Job,
    pub gpu: Gpu,
    pub engine: Engine,
    /// MCA parameters under their own names, and environment variables under theirs.
    pub settings: BTreeMap<String, Setting>,
    /// Every PML that was loaded, and the well-known ones that were not.
    pub candidates: Vec<Candidate>,
    /// The PML that carries the messages. `None` when selection failed.
    pub winner: Option<String>,
    /// Present when pml/ucx was loaded, whether or not it won.
    pub ucx: Option<Ucx>,
    /// The BTLs that opened, of which some may have declined to start.
    pub opened_btls: Vec<String>,
    pub btls: Vec<Btl>,
    /// Present when pml/cm won.
    pub mtl: Option<Mtl>,
    pub coll: Vec<Component>,
    pub osc: Vec<Component>,
    /// Why a library does not load, by its path. Only a disposable process may find out.
    pub load_errors: BTreeMap<String, String>,
}

impl Facts {
    /// The setting of that name; an absent one reads as empty and default.
    pub fn setting(&self, name: &str) -> Setting {
        let absent = || Setting::new(name, "", Source::Default);
        self.settings.get(name).cloned().unwrap_or_else(absent)
    }

    pub fn candidate(&self, name: &str) -> Option<&Candidate> {
        self.candidates.iter().find(|pml| pml.name == name)
    }

    pub fn btl(&self, name: &str) -> Option<&Btl> {
        self.btls.iter().find(|btl| btl.name == name)
    }

    pub fn won(&self, pml: &str) -> bool {
        self.winner.as_deref() == Some(pml)
    }

    /// Whether Open MPI is at least that release.
    pub fn since(&self, major: u32, minor: u32, release: u32) -> bool {
        self.version >= Some(Version(major, minor, release))
    }

    pub fn ucx_context(&self) -> Option<&UcxContext> {
        self.ucx.as_ref()?.context.as_ref()
    }
}

/// Major, minor and release number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// Reads `4.1.7rc1` and the like.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(str::parse);
        let mut next = || numbers.next()?.ok();
        Some(Self(next()?, next()?, next()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// This process's place in its job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub host: String,
    pub rank: u32,
    pub size: u32,
    pub local_rank: u32,
    /// Ranks on this host, this one included.
    pub local_size: u32,
    pub thread_multiple: bool,
}

impl Job {
    pub fn shares_host(&self) -> bool {
        self.local_size > 1
    }

    pub fn spans_hosts(&self) -> bool {
        self.size > self.local_size
    }
}

/// Open MPI's own copy engine: the part that tells device pointers from host pointers and copies
/// through the driver.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Engine {
    pub built: bool,
    /// `opal_cuda_support` as it was set.
    pub requested: bool,
    /// `opal_cuda_support` now: 4.x clears it when libcuda does not load.
    pub enabled: bool,
    /// The selected accelerator component (5 and later).
    pub accelerator: Option<String>,
    /// Where accelerator/cuda is installed, looked up only when it was not selected.
    pub accelerator_file: Option<String>,
}

/// A coll or osc component that is still in the running.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Component {
    pub name: String,
    pub priority: Option<i32>,
    /// False where the component has an `enable` parameter and that is off.
    pub enabled: bool,
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn a_version_ignores_its_suffix() {
        assert_eq!(Version::parse("4.1.7rc1"), Some(Version(4, 1, 7)));
        assert_eq!(Version::parse("5.0.10, package"), Some(Version(5, 0, 10)));
        assert_eq!(Version::parse("5.0"), None);
        assert_eq!(Version::parse("gitclone"), None);
    }

    #[test]
    fn fuzzed_versions_are_refused_or_read_back() {
        crate::fuzz::with_tokens(&[".", ".", "5", "0", "rc", ","], |text| {
            if let Some(version) = Version::parse(text) {
                assert_eq!(Version::parse(&version.to_string()), Some(version));
            }
        });
    }
}

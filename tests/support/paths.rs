//! Where the checkout and the built command are.

use std::env;
use std::path::{Path, PathBuf};

/// The top of the checkout. Read at run time, so that the tests can be moved to another machine.
pub fn root() -> PathBuf {
    let at_build_time = Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap();
    env::var_os("CARGO_MANIFEST_DIR").map_or(at_build_time.into(), PathBuf::from)
}

/// Whether these tests run from what `tests/scripts/bundle` has packed.
pub(crate) fn in_bundle() -> bool {
    root().join(".bundle").exists()
}

/// Cargo's output folder for the profile that these tests were built with.
pub(crate) fn profile_folder() -> PathBuf {
    let tests = env::current_exe().unwrap();
    tests.ancestors().nth(2).unwrap().to_owned()
}

/// The freshly built `ompi-cuda-info`.
pub fn command() -> PathBuf {
    profile_folder().join("ompi-cuda-info")
}

//! Compiles `tests/abi/layouts.c`, which compares `ompi-headers` with the real headers.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::root;

/// `includes` holds `mpi.h`, and Open MPI's internal headers under `openmpi`.
pub fn assert_layouts_match(includes: &Path, others: &[PathBuf]) {
    let mut compiler = Command::new("cc");
    compiler.current_dir(root());
    compiler.args(["-fsyntax-only", "-Wall", "-Wextra", "-Werror"]);
    compiler.args(["-iquote", "ompi-headers", "tests/abi/layouts.c"]);
    for folder in [includes.into(), includes.join("openmpi")]
        .iter()
        .chain(others)
    {
        compiler.arg("-isystem").arg(folder);
    }
    let output = compiler.output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{compiler:?}\n{complaints}");
}

/// Where Debian keeps a package's headers, below that root.
pub fn debian_includes(top: impl AsRef<Path>, package: &str) -> PathBuf {
    top.as_ref()
        .join(format!("usr/lib/{ARCH}-linux-gnu/{package}/include"))
}

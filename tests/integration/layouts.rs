//! `ompi-headers` against the real headers, by way of `tests/abi/layouts.c`.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Build, DEBIAN, fetched, root};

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

#[test]
fn our_declarations_match_the_distributions_headers() {
    if Build::find(DEBIAN).is_some() {
        assert_layouts_match(
            &debian_includes("/", "openmpi"),
            &[debian_includes("/", "pmix2")],
        );
    }
}

#[test]
fn our_declarations_match_open_mpi_5_with_its_pmix_and_ucx() {
    let Some(top) = fetched("headers") else {
        return;
    };
    let others = [
        debian_includes(&top, "pmix2"),
        top.join("usr/include"),
        top.join("source"),
    ];
    assert_layouts_match(&debian_includes(&top, "openmpi"), &others);
}

#[test]
fn no_declaration_escapes_the_comparison() {
    let names = |file: &str| -> Vec<String> {
        fs::read_to_string(root().join(file))
            .unwrap()
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| word.to_lowercase().starts_with("oca_"))
            .map(String::from)
            .collect()
    };
    let compared = names("tests/abi/layouts.c");
    let mut declared = names("src/observe/abi.rs");
    assert!(!declared.is_empty());
    declared.retain(|name| !compared.contains(name));
    assert!(
        declared.is_empty(),
        "tests/abi/layouts.c lacks {declared:?}"
    );
}

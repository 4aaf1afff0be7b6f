//! `ompi-headers` against the real headers, by way of `tests/abi/layouts.c`.

use std::fs;

use support::layouts::{assert_layouts_match, debian_includes};
use support::{Build, DEBIAN, fetched, root};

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
    let compared = ["tests/abi/layouts.c", "tests/abi/messaging.c"]
        .map(names)
        .concat();
    let mut declared = names("src/ompi/abi.rs");
    assert!(!declared.is_empty());
    declared.retain(|name| !compared.contains(name));
    assert!(
        declared.is_empty(),
        "tests/abi/layouts.c lacks {declared:?}"
    );
}

//! `ompi-headers` against what is generated from it, and against what it describes.

use std::path::Path;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// `UPDATE=1 cargo test --test abi` writes the file anew.
#[test]
fn the_checked_in_bindings_match_the_headers() {
    let generated = bindgen::builder()
        .header(root().join("ompi-headers/all.h").to_string_lossy())
        .allowlist_item("(oca|OCA)_.*")
        .raw_line("// Generated from ompi-headers by `UPDATE=1 cargo test --test abi`.")
        .disable_header_comment()
        .ctypes_prefix("std::ffi")
        .prepend_enum_name(false)
        .layout_tests(false)
        .derive_debug(false)
        .generate()
        .expect("bindgen needs libclang")
        .to_string();
    let file = root().join("src/ompi/abi.rs");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&file, &generated).unwrap();
    }
    assert_eq!(std::fs::read_to_string(file).unwrap(), generated);
}

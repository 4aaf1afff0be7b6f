//! Fault injection, for the tests. Release builds have none.

use std::io::Write;

/// Whether to fail at this entry point or symbol: `OMPI_CUDA_AWARE_FAULT` names it. With the value
/// `list` nothing fails, and each name is printed, so that a test can try them all.
pub fn is_sabotaged(name: &[u8]) -> bool {
    if !cfg!(debug_assertions) {
        return false;
    }
    let Some(fault) = std::env::var_os("OMPI_CUDA_AWARE_FAULT") else {
        return false;
    };
    if fault == "list" {
        let _ = std::io::stderr().write_all(&[b"can fail: ", name, b"\n"].concat());
    }
    fault.as_encoded_bytes() == name
}

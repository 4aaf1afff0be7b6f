//! The struct by which Open MPI knows one of our components.

use crate::abi::*;
use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

/// Lets a C struct with raw pointers be a static.
#[repr(transparent)]
pub struct Exported<T>(pub T);

// SAFETY: the pointers are null, and nobody writes to a component.
unsafe impl<T> Sync for Exported<T> {}

pub const fn component(
    project: &str,
    framework: &str,
    framework_version: [c_int; 3],
    register_params: oca_lifecycle_fn,
    open: oca_lifecycle_fn,
    close: oca_lifecycle_fn,
) -> oca_component_base {
    let id = oca_component {
        mca_version: [2, 1, 0],
        project: array(project),
        project_version: [0; _],
        framework: array(framework),
        framework_version,
        name: array("cuda_aware"),
        version: [
            number(env!("CARGO_PKG_VERSION_MAJOR")),
            number(env!("CARGO_PKG_VERSION_MINOR")),
            number(env!("CARGO_PKG_VERSION_PATCH")),
        ],
        open,
        close,
        query: null_mut(),
        register_params,
        flags: 0,
        reserved: [0; _],
    };
    oca_component_base {
        id,
        metadata: 0,
        metadata_reserved: [0; _],
    }
}

const fn array<const N: usize>(text: &str) -> [c_char; N] {
    let (mut array, mut index) = ([0; N], 0);
    while index < text.len() {
        array[index] = text.as_bytes()[index] as c_char;
        index += 1;
    }
    array
}

const fn number(text: &str) -> c_int {
    match c_int::from_str_radix(text, 10) {
        Ok(number) => number,
        Err(_) => panic!("the crate's version is numeric"),
    }
}

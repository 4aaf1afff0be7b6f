//! Fault injection, for the tests.

/// Debug builds fail at the entry point or the symbol that `OMPI_CUDA_AWARE_FAULT` names.
pub fn is_sabotaged(name: &[u8]) -> bool {
    cfg!(debug_assertions)
        && std::env::var_os("OMPI_CUDA_AWARE_FAULT")
            .is_some_and(|fault| fault.as_encoded_bytes() == name)
}

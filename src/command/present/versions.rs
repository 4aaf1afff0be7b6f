//! Version numbers as people write them.

/// `12090` is CUDA 12.9.
pub fn cuda_version(number: i32) -> String {
    format!("{}.{}", number / 1000, number % 1000 / 10)
}

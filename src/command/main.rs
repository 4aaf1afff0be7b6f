//! The `ompi-cuda-info` command.

fn main() {}

//! The library that the plugin loads when `mpi_cuda_fallback` asks for it.

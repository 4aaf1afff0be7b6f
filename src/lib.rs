//! Whether Open MPI really accepts CUDA device buffers, why not, and how to fix it.

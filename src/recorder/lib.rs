//! The library that `ompi-cuda-info run` adds to a job. It makes Open MPI load the plugin and the
//! fallback from its own folder, and writes down what they see. It is never installed.

mod component;
mod journal;
mod repository;

//! The library that Open MPI loads in every job: it watches start-up, decides and publishes.

mod components;
mod job;
mod publish;
mod recorder;
mod run;

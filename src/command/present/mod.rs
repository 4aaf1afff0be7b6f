//! Puts results into text, JSON or metrics, and prints them. Nothing here starts or examines a job.

mod calls;
pub mod failure;
pub mod json;
mod lasting;
mod line;
mod prometheus;
pub mod report;
mod screen;
mod setup;
pub mod terminal;
pub mod text;
mod versions;

pub use screen::headline;

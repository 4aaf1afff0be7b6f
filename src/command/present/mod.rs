//! Puts results into text or JSON, and prints them. Nothing here starts or examines a job.

pub mod failure;
pub mod json;
pub mod report;
pub mod terminal;
pub mod text;
mod versions;

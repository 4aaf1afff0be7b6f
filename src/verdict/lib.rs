//! Decides from the facts whether device buffers work, and puts the result into words.
//!
//! This crate does no I/O and calls no foreign code, so most of its tests need no MPI.

#![forbid(unsafe_code)]

mod answer;
pub mod calls;
mod catalogue;
mod class;
mod finding;
pub mod manual;
mod memory;
pub mod render;
mod rules;
mod verdict;

pub use answer::Answer;
pub use catalogue::{Code, Owner, Page, Severity};
pub use class::Class;
pub use finding::{Finding, Fix};
pub use memory::MemoryKind;
pub use rules::*;
pub use verdict::{PmlResult, Verdict};

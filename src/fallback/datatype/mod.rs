//! Turns a datatype's pieces into few 1D, 2D and 3D copies. This is arithmetic alone.

#![forbid(unsafe_code)]

mod fold;
mod run;
#[cfg(test)]
mod tests;

pub use fold::Folder;
pub use run::{Repeat, Run};

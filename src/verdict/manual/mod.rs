//! The reference pages, for `ompi-cuda-info explain`, the man pages and `docs`. The plugin uses none.

mod pages;
mod symptoms;
mod topic;

pub use pages::{class_page, code_page, symptom_page};
pub use symptoms::{SYMPTOMS, Symptom};
pub use topic::Topic;

//! Open MPI's binary interface: its symbols, lists and MCA variables, and how to be a safe guest.

#[allow(non_camel_case_types, dead_code)]
pub mod abi;
pub mod abort;
pub mod component;
pub mod guard;
pub mod host;
pub mod modex;
pub mod parameter;
pub mod phase;
pub mod stderr;
pub mod variable;
pub mod vars;
pub mod wrap;

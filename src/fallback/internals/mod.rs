//! Open MPI's private layouts and functions, each confirmed before anything is wrapped.

mod communicator;
mod confirm;
mod convertor;
mod datatype;
mod object;
mod request;

pub use communicator::{Communicator, Ranks};
pub use confirm::{confirm, internals, needed};
pub use convertor::{confirm_convertor, convertor_body, each_piece};
pub use datatype::Datatype;
pub use object::{append_to_list, class_of, construct, release, retain, write_header};
pub use request::{Request, confirm_request};

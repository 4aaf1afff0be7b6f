//! The table of every MPI function that takes a buffer: its class, and the exceptions to that class.
//!
//! The findings, the manual, `verify` and the fallback all read it.

mod arguments;
mod coverage;
mod exceptions;
mod functions;
mod uses;

pub use arguments::{Arguments, Layout, Peer, Place};
pub use coverage::{Coverage, Judgement};
pub use exceptions::{EXCEPTIONS, Exception, Failure, Setup};
pub use functions::{Call, Calls, Form, Operation};
pub use uses::encode_uses;

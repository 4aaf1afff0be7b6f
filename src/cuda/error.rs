//! A failed driver call.

use cudarc::driver::sys::CUresult;
use std::ffi::c_int;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    pub function: &'static str,
    /// A `CUresult`, kept as an integer because a newer driver has codes that cudarc's enum lacks.
    /// `None` if this driver does not have the function.
    pub code: Option<c_int>,
}

impl Error {
    pub fn is(self, result: CUresult) -> bool {
        self.code == Some(result as c_int)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.code {
            Some(code) => write!(out, "{} returned CUDA error {code}", self.function),
            None => write!(out, "the CUDA driver lacks {}", self.function),
        }
    }
}

impl std::error::Error for Error {}

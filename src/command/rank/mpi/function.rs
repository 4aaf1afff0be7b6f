//! Calls any function of the table of calls. Its forms differ only in their last arguments.

use std::ffi::{c_int, c_void};
use std::mem::transmute;

use anyhow::Result;
use verdict::Class;
use verdict::calls::{Call, Form, Operation};

use super::api::{RequestHandle, STATUS_IGNORE, symbol};
use super::world::Mpi;

/// A tuple of the arguments that all forms of a function share.
pub trait Leading {
    /// # Safety
    /// `function` takes these arguments and then the pointers in `rest`, and all of them are valid.
    unsafe fn pass(self, function: *mut c_void, rest: &[*mut c_void]) -> c_int;
}

macro_rules! leading {
    () => {};
    ($first:ident $($others:ident)*) => {
        leading!(@tuple $first $($others)*);
        leading!($($others)*);
    };
    (@tuple $($T:ident)*) => {
        #[allow(non_snake_case)]
        impl<$($T),*> Leading for ($($T,)*) {
            unsafe fn pass(self, function: *mut c_void, rest: &[*mut c_void]) -> c_int {
                type Pointer = *mut c_void;
                let ($($T,)*) = self;
                // SAFETY: the caller vouches for the signature and for the arguments.
                unsafe {
                    match *rest {
                        [] => transmute::<Pointer, unsafe extern "C" fn($($T),*) -> c_int>(function)($($T),*),
                        [last] => transmute::<Pointer, unsafe extern "C" fn($($T,)* Pointer) -> c_int>(function)($($T,)* last),
                        [info, last, ..] => {
                            transmute::<Pointer, unsafe extern "C" fn($($T,)* Pointer, Pointer) -> c_int>(function)($($T,)* info, last)
                        }
                    }
                }
            }
        }
    };
}

leading!(A B C D E F G H I J K L);

/// A function that this library has.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    mpi: &'a Mpi,
    call: Call,
    address: *mut c_void,
}

/// An operation that has started. One that is dropped stays open, as it must after an error.
#[must_use]
pub struct Request<'a> {
    mpi: &'a Mpi,
    handle: RequestHandle,
    form: Form,
}

impl<'a> Function<'a> {
    /// Under its standard name, or under that of the extension which came before.
    pub fn find(mpi: &'a Mpi, call: Call) -> Result<Self> {
        // SAFETY: only the function's address is taken.
        let find = |name: &str| unsafe { symbol(mpi.library, name) };
        let address =
            find(call.name()).or_else(|_| find(&call.name().replacen("MPI_", "MPIX_", 1)))?;
        Ok(Self { mpi, call, address })
    }

    pub fn call(self) -> Call {
        self.call
    }

    /// Adds the status, the info and the request that its form takes, and starts the operation.
    ///
    /// # Safety
    /// `arguments` has the C types of the function's other parameters. Its handles, buffers and
    /// lists are what the standard asks for, and stay so until the operation has completed.
    pub unsafe fn start(self, arguments: impl Leading) -> Result<Request<'a>> {
        use Operation::*;
        let (mpi, Call { operation, form }, class) = (self.mpi, self.call, self.call.class());
        let mut handle = RequestHandle::default();
        let request = (&raw mut handle).cast();
        let has_status =
            class == Class::Io || matches!(operation, Recv | Mrecv | Sendrecv | SendrecvReplace);
        let has_info = class != Class::P2p || matches!(operation, Psend | Precv);
        let rest: &[*mut c_void] = match form {
            Form::Blocking | Form::SplitEnd if has_status => &[STATUS_IGNORE],
            Form::Blocking | Form::SplitBegin | Form::SplitEnd => &[],
            Form::Persistent if has_info => &[mpi.no_info.0, request],
            Form::NonBlocking | Form::Persistent => &[request],
        };
        // SAFETY: the caller vouches for the leading arguments, and the rest are those of this form.
        mpi.api.check(self.call.name(), unsafe {
            arguments.pass(self.address, rest)
        })?;
        if form == Form::Persistent {
            // SAFETY: the call above has made the request, and it is inactive.
            unsafe { mpi.api.MPI_Start(&mut handle) }?;
        }
        if operation == Psend {
            // SAFETY: this is the standard's signature, and every partitioned send has a partition 0.
            let status = unsafe {
                symbol::<unsafe extern "C" fn(c_int, RequestHandle) -> c_int>(
                    mpi.library,
                    "MPI_Pready",
                )?(0, handle)
            };
            mpi.api.check("MPI_Pready", status)?;
        }
        Ok(Request { mpi, handle, form })
    }

    /// Starts the operation and waits for it.
    ///
    /// # Safety
    /// As for [`Self::start`].
    pub unsafe fn run(self, arguments: impl Leading) -> Result<()> {
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.start(arguments) }?.wait()
    }
}

impl Request<'_> {
    pub fn wait(mut self) -> Result<()> {
        let api = &self.mpi.api;
        // SAFETY: these forms have made a request, which nothing else refers to.
        unsafe {
            if matches!(self.form, Form::NonBlocking | Form::Persistent) {
                api.MPI_Wait(&mut self.handle, STATUS_IGNORE)?;
            }
            if self.form == Form::Persistent {
                api.MPI_Request_free(&mut self.handle)?;
            }
        }
        Ok(())
    }
}

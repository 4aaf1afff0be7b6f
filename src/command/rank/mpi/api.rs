//! The handles, constants and functions of `mpi.h` that are the same from Open MPI 4.0 to 6.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use anyhow::Result;
use libloading::os::unix::Library;

macro_rules! handles {
    ($($name:ident),*) => {$(
        /// The address of an object of Open MPI's.
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name(pub(super) *mut c_void);

        /// A place for a call to put a new handle.
        impl Default for $name {
            fn default() -> Self {
                Self(ptr::null_mut())
            }
        }
    )*};
}

handles!(
    Comm,
    Type,
    Op,
    Info,
    Errhandler,
    Win,
    FileHandle,
    RequestHandle,
    Message
);

/// The buffer argument of a call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(pub *mut i32);

impl Address {
    pub const BOTTOM: Self = Self(ptr::null_mut());
    pub const IN_PLACE: Self = Self(ptr::without_provenance_mut(1));
}

pub type UserFunction = unsafe extern "C" fn(*mut i32, *mut i32, *mut c_int, *mut Type);
type Status = *mut c_void;
type Integers = *const c_int;

pub const STATUS_IGNORE: Status = ptr::null_mut();
pub const COMM_TYPE_SHARED: c_int = 0;
pub const MAX_ERROR_STRING: usize = 256;
pub const MODE_RDWR: c_int = 8;
pub const SEEK_SET: c_int = 600;
pub const UNDEFINED: c_int = -32766;

/// # Safety
/// `T` must be a pointer of the symbol's true type.
pub unsafe fn symbol<T: Copy>(library: &'static Library, name: &str) -> Result<T> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    Ok(*unsafe { library.get::<T>(name.as_bytes()) }?)
}

macro_rules! functions {
    ($($name:ident($($parameter:ident: $kind:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            pub MPI_Abort: unsafe extern "C" fn(Comm, c_int) -> c_int,
            MPI_Error_string: unsafe extern "C" fn(c_int, *mut c_char, *mut c_int) -> c_int,
            $($name: unsafe extern "C" fn($($kind),*) -> c_int,)*
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Api {
            pub fn find(library: &'static Library) -> Result<Self> {
                // SAFETY: each field has the signature that the standard gives its function.
                unsafe {
                    Ok(Self {
                        MPI_Abort: symbol(library, "MPI_Abort")?,
                        MPI_Error_string: symbol(library, "MPI_Error_string")?,
                        $($name: symbol(library, stringify!($name))?,)*
                    })
                }
            }

            $(
                /// # Safety
                /// The arguments are what the MPI standard asks of this function's.
                pub unsafe fn $name(&self, $($parameter: $kind),*) -> Result<()> {
                    // SAFETY: the caller vouches for the arguments.
                    self.check(stringify!($name), unsafe { (self.$name)($($parameter),*) })
                }
            )*
        }
    };
}

functions! {
    MPI_Init_thread(argc: *mut c_int, argv: *mut c_void, required: c_int, provided: *mut c_int);
    MPI_Finalize();
    MPI_Comm_rank(comm: Comm, rank: *mut c_int);
    MPI_Comm_size(comm: Comm, size: *mut c_int);
    MPI_Comm_set_errhandler(comm: Comm, handler: Errhandler);
    MPI_Comm_split(comm: Comm, color: c_int, key: c_int, new: *mut Comm);
    MPI_Comm_split_type(comm: Comm, kind: c_int, key: c_int, info: Info, new: *mut Comm);
    MPI_Intercomm_create(local: Comm, leader: c_int, bridge: Comm, remote_leader: c_int, tag: c_int, new: *mut Comm);
    MPI_Dist_graph_create_adjacent(
        comm: Comm, indegree: c_int, sources: Integers, source_weights: Integers,
        outdegree: c_int, destinations: Integers, weights: Integers, info: Info, reorder: c_int, new: *mut Comm
    );

    MPI_Barrier(comm: Comm);
    MPI_Gather(from: *const c_int, count: c_int, sent: Type, to: *mut c_int, each: c_int, received: Type, root: c_int, comm: Comm);
    MPI_Gatherv(
        from: *const u8, count: c_int, sent: Type,
        to: *mut u8, counts: Integers, starts: Integers, received: Type, root: c_int, comm: Comm
    );
    MPI_Scatter(from: *const c_int, each: c_int, sent: Type, to: *mut c_int, count: c_int, received: Type, root: c_int, comm: Comm);
    MPI_Allgather(from: *const c_void, count: c_int, sent: Type, to: *mut c_void, each: c_int, received: Type, comm: Comm);
    MPI_Allreduce(from: Address, to: *mut c_int, count: c_int, datatype: Type, op: Op, comm: Comm);

    MPI_Mprobe(source: c_int, tag: c_int, comm: Comm, message: *mut Message, status: Status);
    MPI_Buffer_attach(buffer: Address, bytes: c_int);
    MPI_Buffer_detach(buffer: *mut Address, bytes: *mut c_int);
    MPI_Start(request: *mut RequestHandle);
    MPI_Wait(request: *mut RequestHandle, status: Status);
    MPI_Request_free(request: *mut RequestHandle);

    MPI_Type_contiguous(count: c_int, old: Type, new: *mut Type);
    MPI_Type_vector(count: c_int, length: c_int, stride: c_int, old: Type, new: *mut Type);
    MPI_Type_create_hindexed(count: c_int, lengths: Integers, displacements: *const isize, old: Type, new: *mut Type);
    MPI_Type_create_resized(old: Type, lower_bound: isize, extent: isize, new: *mut Type);
    MPI_Type_commit(datatype: *mut Type);
    MPI_Type_free(datatype: *mut Type);
    MPI_Op_create(function: UserFunction, commutes: c_int, op: *mut Op);
    MPI_Op_free(op: *mut Op);

    MPI_Win_create(base: Address, bytes: isize, unit: c_int, info: Info, comm: Comm, window: *mut Win);
    MPI_Win_create_dynamic(info: Info, comm: Comm, window: *mut Win);
    MPI_Win_attach(window: Win, base: Address, bytes: isize);
    MPI_Win_detach(window: Win, base: Address);
    MPI_Win_set_errhandler(window: Win, handler: Errhandler);
    MPI_Win_fence(assertions: c_int, window: Win);
    MPI_Win_lock_all(assertions: c_int, window: Win);
    MPI_Win_unlock_all(window: Win);
    MPI_Win_free(window: *mut Win);

    MPI_File_open(comm: Comm, name: *const c_char, mode: c_int, info: Info, file: *mut FileHandle);
    MPI_File_seek(file: FileHandle, offset: i64, whence: c_int);
    MPI_File_close(file: *mut FileHandle);
}

impl Api {
    /// Turns what `function` has returned into a result.
    pub fn check(&self, function: &str, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let mut text = [0u8; MAX_ERROR_STRING + 1];
        // SAFETY: the buffer holds MPI_MAX_ERROR_STRING bytes, and one more that stays NUL.
        unsafe { (self.MPI_Error_string)(status, text.as_mut_ptr().cast(), &mut 0) };
        let text = std::ffi::CStr::from_bytes_until_nul(&text)?;
        anyhow::bail!("{function} returned {}", text.to_string_lossy())
    }
}

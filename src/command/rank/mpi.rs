//! Open MPI's C interface, loaded at run time. Its handles are addresses of exported objects.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::ptr;

use anyhow::{Context, Result, bail};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::functions::{functions, symbol};
use crate::protocol::ThreadLevel;

pub type Handle = *mut c_void;
type In = *const i32;
type Out = *mut i32;
type PerRank = *const c_int;
type AllreduceInit =
    unsafe extern "C" fn(In, Out, c_int, Handle, Handle, Handle, Handle, *mut Handle) -> c_int;
type ReduceInit = unsafe extern "C" fn(
    In,
    Out,
    c_int,
    Handle,
    Handle,
    c_int,
    Handle,
    Handle,
    *mut Handle,
) -> c_int;

pub const IN_PLACE: Out = ptr::without_provenance_mut(1);
pub const NO_STATUS: Handle = ptr::null_mut();
const MAX_ERROR_STRING: usize = 256;

functions! {
    pub struct Functions {
        MPI_Init_thread(*mut c_int, *mut c_void, c_int, *mut c_int);
        MPI_Finalize();
        MPI_Abort(Handle, c_int);
        MPI_Error_string(c_int, *mut c_char, *mut c_int);
        MPI_Comm_rank(Handle, *mut c_int);
        MPI_Comm_size(Handle, *mut c_int);
        MPI_Comm_set_errhandler(Handle, Handle);
        MPI_Send(In, c_int, Handle, c_int, c_int, Handle);
        MPI_Recv(Out, c_int, Handle, c_int, c_int, Handle, Handle);
        MPI_Isend(In, c_int, Handle, c_int, c_int, Handle, *mut Handle);
        MPI_Irecv(Out, c_int, Handle, c_int, c_int, Handle, *mut Handle);
        MPI_Sendrecv(In, c_int, Handle, c_int, c_int, Out, c_int, Handle, c_int, c_int, Handle, Handle);
        MPI_Send_init(In, c_int, Handle, c_int, c_int, Handle, *mut Handle);
        MPI_Recv_init(Out, c_int, Handle, c_int, c_int, Handle, *mut Handle);
        MPI_Bsend(In, c_int, Handle, c_int, c_int, Handle);
        MPI_Buffer_attach(*mut u8, c_int);
        MPI_Buffer_detach(*mut *mut u8, *mut c_int);
        MPI_Pack(In, c_int, Handle, Out, c_int, *mut c_int, Handle);
        MPI_Unpack(In, c_int, *mut c_int, Out, c_int, Handle, Handle);
        MPI_Start(*mut Handle);
        MPI_Wait(*mut Handle, Handle);
        MPI_Request_free(*mut Handle);
        MPI_Type_vector(c_int, c_int, c_int, Handle, *mut Handle);
        MPI_Type_commit(*mut Handle);
        MPI_Type_free(*mut Handle);
        MPI_Barrier(Handle);
        MPI_Bcast(Out, c_int, Handle, c_int, Handle);
        MPI_Ibcast(Out, c_int, Handle, c_int, Handle, *mut Handle);
        MPI_Gather(In, c_int, Handle, Out, c_int, Handle, c_int, Handle);
        MPI_Igather(In, c_int, Handle, Out, c_int, Handle, c_int, Handle, *mut Handle);
        MPI_Gatherv(In, c_int, Handle, Out, PerRank, PerRank, Handle, c_int, Handle);
        MPI_Scatter(In, c_int, Handle, Out, c_int, Handle, c_int, Handle);
        MPI_Iscatter(In, c_int, Handle, Out, c_int, Handle, c_int, Handle, *mut Handle);
        MPI_Scatterv(In, PerRank, PerRank, Handle, Out, c_int, Handle, c_int, Handle);
        MPI_Allgather(In, c_int, Handle, Out, c_int, Handle, Handle);
        MPI_Iallgather(In, c_int, Handle, Out, c_int, Handle, Handle, *mut Handle);
        MPI_Allgatherv(In, c_int, Handle, Out, PerRank, PerRank, Handle, Handle);
        MPI_Alltoall(In, c_int, Handle, Out, c_int, Handle, Handle);
        MPI_Ialltoall(In, c_int, Handle, Out, c_int, Handle, Handle, *mut Handle);
        MPI_Alltoallv(In, PerRank, PerRank, Handle, Out, PerRank, PerRank, Handle, Handle);
        MPI_Allreduce(In, Out, c_int, Handle, Handle, Handle);
        MPI_Reduce(In, Out, c_int, Handle, Handle, c_int, Handle);
        MPI_Reduce_scatter_block(In, Out, c_int, Handle, Handle, Handle);
        MPI_Reduce_scatter(In, Out, PerRank, Handle, Handle, Handle);
        MPI_Reduce_local(In, Out, c_int, Handle, Handle);
        MPI_Scan(In, Out, c_int, Handle, Handle, Handle);
        MPI_Exscan(In, Out, c_int, Handle, Handle, Handle);
        MPI_Iallreduce(In, Out, c_int, Handle, Handle, Handle, *mut Handle);
        MPI_Ireduce(In, Out, c_int, Handle, Handle, c_int, Handle, *mut Handle);
        MPI_Win_create(Out, isize, c_int, Handle, Handle, *mut Handle);
        MPI_Win_set_errhandler(Handle, Handle);
        MPI_Win_fence(c_int, Handle);
        MPI_Win_free(*mut Handle);
        MPI_Put(In, c_int, Handle, c_int, isize, c_int, Handle, Handle);
        MPI_Get(Out, c_int, Handle, c_int, isize, c_int, Handle, Handle);
        MPI_Accumulate(In, c_int, Handle, c_int, isize, c_int, Handle, Handle, Handle);
        MPI_File_open(Handle, *const c_char, c_int, Handle, *mut Handle);
        MPI_File_close(*mut Handle);
        MPI_File_write_at(Handle, i64, In, c_int, Handle, Handle);
        MPI_File_read_at(Handle, i64, Out, c_int, Handle, Handle);
        MPI_File_write_at_all(Handle, i64, In, c_int, Handle, Handle);
        MPI_File_read_at_all(Handle, i64, Out, c_int, Handle, Handle);
    }
}

/// Calls an MPI function, and returns from the caller with its error if it fails.
///
/// The caller passes only live handles, and buffers that hold the counts given with them
/// until the operation has completed.
macro_rules! call {
    ($mpi:expr, $name:ident($($argument:expr),*)) => {{
        // SAFETY: the contract above.
        let status = unsafe { ($mpi.functions.$name)($($argument),*) };
        $mpi.check(stringify!($name), status)?
    }};
}
pub(crate) use call;

/// Like [`call`], for a non-blocking function: adds the request, and waits for it.
macro_rules! complete {
    ($mpi:expr, $name:ident($($argument:expr),*)) => {{
        let mut request = std::ptr::null_mut();
        $crate::rank::mpi::call!($mpi, $name($($argument),*, &mut request));
        $mpi.wait(&mut request)?
    }};
}
pub(crate) use complete;

pub struct Mpi {
    pub functions: Functions,
    /// Persistent reductions: standard from 5.0, an extension before.
    pub allreduce_init: Option<AllreduceInit>,
    pub reduce_init: Option<ReduceInit>,
    query_cuda_support: Option<unsafe extern "C" fn() -> c_int>,
    pub world: Handle,
    pub byte: Handle,
    pub int: Handle,
    pub sum: Handle,
    pub no_info: Handle,
    pub errors_return: Handle,
    pub rank: c_int,
    pub size: c_int,
}

impl Mpi {
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: libmpi's initialisers are safe to run in any process.
        let library = unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL) }
            .with_context(|| format!("cannot load {}", path.display()))?;
        let library = &*Box::leak(Box::new(library));
        // SAFETY: only the object's address is taken.
        let handle = |name| unsafe { symbol::<Handle>(library, name) };
        Ok(Self {
            world: handle("ompi_mpi_comm_world").context("this library is not Open MPI's")?,
            byte: handle("ompi_mpi_byte")?,
            int: handle("ompi_mpi_int32_t")?,
            sum: handle("ompi_mpi_op_sum")?,
            no_info: handle("ompi_mpi_info_null")?,
            errors_return: handle("ompi_mpi_errors_return")?,
            functions: Functions::find(library)?,
            // SAFETY: the standard's signature, which the extension shares.
            allreduce_init: unsafe {
                symbol(library, "MPI_Allreduce_init")
                    .or_else(|_| symbol(library, "MPIX_Allreduce_init"))
            }
            .ok(),
            // SAFETY: likewise.
            reduce_init: unsafe {
                symbol(library, "MPI_Reduce_init").or_else(|_| symbol(library, "MPIX_Reduce_init"))
            }
            .ok(),
            // SAFETY: the extension's documented signature.
            query_cuda_support: unsafe { symbol(library, "MPIX_Query_cuda_support") }.ok(),
            rank: 0,
            size: 0,
        })
    }

    pub fn init(&mut self, level: ThreadLevel) -> Result<()> {
        call!(
            self,
            MPI_Init_thread(ptr::null_mut(), ptr::null_mut(), level as c_int, &mut 0)
        );
        call!(
            self,
            MPI_Comm_set_errhandler(self.world, self.errors_return)
        );
        call!(self, MPI_Comm_rank(self.world, &mut self.rank));
        call!(self, MPI_Comm_size(self.world, &mut self.size));
        Ok(())
    }

    pub fn finalize(self) -> Result<()> {
        call!(self, MPI_Finalize());
        Ok(())
    }

    /// A way for another thread to end the whole job with an exit status, while this one is stuck.
    pub fn abort_switch(&self) -> impl Fn(u8) + Send + use<> {
        let (abort, world) = (self.functions.MPI_Abort, self.world as usize);
        // SAFETY: the handle is the library's own. Open MPI's abort only asks the launcher, on any thread.
        move |status| _ = unsafe { abort(world as Handle, status.into()) }
    }

    pub fn wait(&self, request: &mut Handle) -> Result<()> {
        call!(self, MPI_Wait(request, NO_STATUS));
        Ok(())
    }

    /// Starts these persistent requests, waits for them and frees them.
    pub fn run_once(&self, requests: &mut [Handle]) -> Result<()> {
        for request in &mut *requests {
            call!(self, MPI_Start(request));
        }
        for request in requests {
            self.wait(request)?;
            call!(self, MPI_Request_free(request));
        }
        Ok(())
    }

    /// What `MPIX_Query_cuda_support()` says, where the library has it.
    pub fn claims_cuda_support(&self) -> Option<bool> {
        // SAFETY: it takes nothing and only reads.
        self.query_cuda_support.map(|query| unsafe { query() } != 0)
    }

    /// Each rank's `value`, in rank order, on rank 0; nothing on the others.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<Vec<T>> {
        let text = serde_json::to_vec(value)?;
        let length = c_int::try_from(text.len())?;
        let mut lengths = vec![
            0;
            if self.rank == 0 {
                self.size as usize
            } else {
                0
            }
        ];
        call!(
            self,
            MPI_Gather(
                &length,
                1,
                self.int,
                lengths.as_mut_ptr(),
                1,
                self.int,
                0,
                self.world
            )
        );
        let (mut starts, mut total) = (Vec::new(), 0 as c_int);
        for length in &lengths {
            starts.push(total);
            total = total
                .checked_add(*length)
                .context("the ranks' reports exceed 2 GiB")?;
        }
        let mut all = vec![0u8; total as usize];
        call!(
            self,
            MPI_Gatherv(
                text.as_ptr().cast(),
                length,
                self.byte,
                all.as_mut_ptr().cast(),
                lengths.as_ptr(),
                starts.as_ptr(),
                self.byte,
                0,
                self.world
            )
        );
        let parse = |(&start, &length): (&c_int, &c_int)| {
            serde_json::from_slice(&all[start as usize..][..length as usize])
        };
        starts
            .iter()
            .zip(&lengths)
            .map(parse)
            .collect::<Result<_, _>>()
            .context("the ranks run different versions of ompi-cuda-info")
    }

    /// Gives each rank its entry of rank 0's `values`.
    pub fn scatter(&self, values: &[i32]) -> Result<i32> {
        let mut own = 0;
        call!(
            self,
            MPI_Scatter(
                values.as_ptr(),
                1,
                self.int,
                &mut own,
                1,
                self.int,
                0,
                self.world
            )
        );
        Ok(own)
    }

    /// Whether `flag` is true on any rank.
    pub fn any(&self, flag: bool) -> Result<bool> {
        let mut count = i32::from(flag);
        call!(
            self,
            MPI_Allreduce(IN_PLACE, &mut count, 1, self.int, self.sum, self.world)
        );
        Ok(count > 0)
    }

    pub fn check(&self, function: &str, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let mut text = [0u8; MAX_ERROR_STRING + 1];
        // SAFETY: the buffer holds MPI_MAX_ERROR_STRING bytes, and one more that stays NUL.
        unsafe { (self.functions.MPI_Error_string)(status, text.as_mut_ptr().cast(), &mut 0) };
        bail!(
            "{function} returned {}",
            CStr::from_bytes_until_nul(&text)?.to_string_lossy()
        )
    }
}

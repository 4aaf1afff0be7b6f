//! Starting and ending MPI, and the ranks' own traffic, which is all in host memory.

use std::ffi::{c_int, c_void};
use std::path::Path;
use std::ptr;

use anyhow::{Context, Result, ensure};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::api::{
    Address, Api, COMM_TYPE_SHARED, Comm, Errhandler, Info, Op, Type, UNDEFINED, symbol,
};
use crate::protocol::ThreadLevel;

/// The library before `MPI_Init`.
pub struct Loaded(Mpi);

/// MPI between `MPI_Init` and `MPI_Finalize`. No communicator that it gives is ever freed.
pub struct Mpi {
    pub(super) library: &'static Library,
    pub(super) api: Api,
    pub(super) no_info: Info,
    pub(super) errors_return: Errhandler,
    pub(super) byte: Type,
    pub(super) packed: Type,
    pub(super) int: Type,
    pub(super) double_int: Type,
    pub(super) sum: Op,
    pub(super) maxloc: Op,
    pub world: Comm,
    /// `MPI_COMM_SELF`.
    pub alone: Comm,
    pub rank: c_int,
    pub size: c_int,
}

impl Loaded {
    pub fn init(self, level: ThreadLevel) -> Result<Mpi> {
        let mut mpi = self.0;
        let (api, none) = (&mpi.api, ptr::null_mut::<c_void>());
        // SAFETY: MPI takes null for the command line. The handles are predefined.
        unsafe {
            api.MPI_Init_thread(none.cast(), none, level as c_int, &mut 0)?;
            api.MPI_Comm_set_errhandler(mpi.world, mpi.errors_return)?;
            api.MPI_Comm_set_errhandler(mpi.alone, mpi.errors_return)?;
            api.MPI_Comm_rank(mpi.world, &mut mpi.rank)?;
            api.MPI_Comm_size(mpi.world, &mut mpi.size)?;
        }
        Ok(mpi)
    }
}

impl Mpi {
    pub fn load(path: &Path) -> Result<Loaded> {
        // SAFETY: libmpi's initialisers are safe to run in any process.
        let library = unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL) }
            .with_context(|| format!("cannot load {}", path.display()))?;
        let library = &*Box::leak(Box::new(library));
        // SAFETY: only the object's address is taken.
        let object = |name| unsafe { symbol::<*mut c_void>(library, name) };
        Ok(Loaded(Self {
            world: Comm(object("ompi_mpi_comm_world").context("this library is not Open MPI's")?),
            alone: Comm(object("ompi_mpi_comm_self")?),
            byte: Type(object("ompi_mpi_byte")?),
            packed: Type(object("ompi_mpi_packed")?),
            int: Type(object("ompi_mpi_int32_t")?),
            double_int: Type(object("ompi_mpi_double_int")?),
            sum: Op(object("ompi_mpi_op_sum")?),
            maxloc: Op(object("ompi_mpi_op_maxloc")?),
            no_info: Info(object("ompi_mpi_info_null")?),
            errors_return: Errhandler(object("ompi_mpi_errors_return")?),
            api: Api::find(library)?,
            library,
            rank: 0,
            size: 0,
        }))
    }

    pub fn finalize(self) -> Result<()> {
        // SAFETY: every object that borrows `self` is gone.
        unsafe { self.api.MPI_Finalize() }
    }

    /// A way for another thread to end the whole job with an exit status, while this one is stuck.
    pub fn abort_switch(&self) -> impl Fn(u8) + Send + use<> {
        let (abort, world) = (self.api.MPI_Abort, self.world.0 as usize);
        // SAFETY: the handle is the library's own. Open MPI's abort only asks the launcher, on any thread.
        move |status| _ = unsafe { abort(Comm(world as *mut c_void), status.into()) }
    }

    /// What `MPIX_Query_cuda_support()` says, where the library has it.
    pub fn claims_cuda_support(&self) -> Option<bool> {
        // SAFETY: this is the extension's documented signature, and it only reads.
        unsafe {
            let query: unsafe extern "C" fn() -> c_int =
                symbol(self.library, "MPIX_Query_cuda_support").ok()?;
            Some(query() != 0)
        }
    }

    /// Each rank's `value`, in rank order, on rank 0; nothing on the others.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<Vec<T>> {
        let (api, int, byte, world) = (&self.api, self.int, self.byte, self.world);
        let text = serde_json::to_vec(value)?;
        let length = c_int::try_from(text.len())?;
        let senders = if self.rank == 0 { self.size } else { 0 };
        let mut lengths = vec![0; senders as usize];
        // SAFETY: on the root, `lengths` has room for an integer from each rank.
        unsafe { api.MPI_Gather(&length, 1, int, lengths.as_mut_ptr(), 1, int, 0, world) }?;
        let (mut starts, mut total) = (Vec::new(), 0 as c_int);
        for length in &lengths {
            starts.push(total);
            total = total
                .checked_add(*length)
                .context("the ranks' reports exceed 2 GiB")?;
        }
        let mut all = vec![0u8; total as usize];
        let (from, to, counts) = (text.as_ptr(), all.as_mut_ptr(), lengths.as_ptr());
        // SAFETY: on the root, `all` has room for the lengths that the ranks have just announced.
        unsafe {
            api.MPI_Gatherv(
                from,
                length,
                byte,
                to,
                counts,
                starts.as_ptr(),
                byte,
                0,
                world,
            )
        }?;
        let parse = |(&start, &length): (&c_int, &c_int)| {
            serde_json::from_slice(&all[start as usize..][..length as usize])
        };
        let values = starts.iter().zip(&lengths).map(parse);
        values
            .collect::<Result<_, _>>()
            .context("the ranks run different versions of ompi-cuda-info")
    }

    /// Gives each rank its entry of rank 0's `values`.
    pub fn scatter(&self, values: &[i32]) -> Result<i32> {
        ensure!(
            self.rank != 0 || values.len() == self.size as usize,
            "not one value for each rank"
        );
        let (mut own, int) = (0, self.int);
        // SAFETY: on the root, `values` has an integer for each rank.
        unsafe {
            self.api
                .MPI_Scatter(values.as_ptr(), 1, int, &mut own, 1, int, 0, self.world)
        }?;
        Ok(own)
    }

    /// Each rank's `address`, in rank order.
    pub(super) fn share(&self, address: isize) -> Result<Vec<isize>> {
        let all = self.allgather(self.world, address.to_ne_bytes())?;
        Ok(all.into_iter().map(isize::from_ne_bytes).collect())
    }

    /// The `bytes` of each rank of `comm`, in rank order.
    pub fn allgather<const N: usize>(&self, comm: Comm, bytes: [u8; N]) -> Result<Vec<[u8; N]>> {
        let (mut size, count, byte) = (0, N as c_int, self.byte);
        // SAFETY: no communicator is ever freed, and the call stores one integer.
        unsafe { self.api.MPI_Comm_size(comm, &mut size) }?;
        let mut all = vec![[0; N]; size as usize];
        let (from, to) = (bytes.as_ptr().cast(), all.as_mut_ptr().cast());
        // SAFETY: `all` has room for that many bytes from each rank.
        unsafe {
            self.api
                .MPI_Allgather(from, count, byte, to, count, byte, comm)
        }?;
        Ok(all)
    }

    /// The ranks of this host, and this rank's place among them.
    pub fn same_host(&self) -> Result<(Comm, usize)> {
        let (api, mut host, mut place) = (&self.api, Comm::default(), 0);
        // SAFETY: the results go to locals.
        unsafe {
            api.MPI_Comm_split_type(self.world, COMM_TYPE_SHARED, 0, self.no_info, &mut host)?;
            api.MPI_Comm_rank(host, &mut place)?;
        }
        Ok((host, place as usize))
    }

    /// On how many ranks `flag` is true.
    pub fn count(&self, flag: bool) -> Result<usize> {
        let mut count = c_int::from(flag);
        // SAFETY: the buffer is one integer.
        unsafe {
            self.api.MPI_Allreduce(
                Address::IN_PLACE,
                &mut count,
                1,
                self.int,
                self.sum,
                self.world,
            )
        }?;
        Ok(count as usize)
    }

    pub fn barrier(&self, comm: Comm) -> Result<()> {
        // SAFETY: no communicator is ever freed, and Open MPI refuses a null one.
        unsafe { self.api.MPI_Barrier(comm) }
    }

    /// The ranks of `comm`, each with one incoming and one outgoing edge.
    pub fn graph(&self, comm: Comm, source: c_int, destination: c_int) -> Result<Comm> {
        let (mut graph, info) = (Comm::default(), self.no_info);
        // SAFETY: each list has the one entry that its degree says.
        unsafe {
            self.api.MPI_Dist_graph_create_adjacent(
                comm,
                1,
                &source,
                &1,
                1,
                &destination,
                &1,
                info,
                0,
                &mut graph,
            )
        }?;
        Ok(graph)
    }

    /// The even ranks facing as many odd ones. `None` on a last rank that has no partner.
    pub fn even_and_odd(&self) -> Result<Option<Comm>> {
        let (api, parity, has_partner) = (&self.api, self.rank % 2, self.rank ^ 1 < self.size);
        let (mut half, mut both) = (Comm::default(), Comm::default());
        let color = if has_partner { parity } else { UNDEFINED };
        // SAFETY: the results go to locals, and only a rank that has got a half uses it.
        unsafe {
            api.MPI_Comm_split(self.world, color, self.rank, &mut half)?;
            if has_partner {
                api.MPI_Intercomm_create(half, 0, self.world, 1 - parity, 1, &mut both)?;
            }
        }
        Ok(has_partner.then_some(both))
    }
}

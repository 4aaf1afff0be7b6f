//! The calls that make up each class.

use anyhow::Result;
use verdict::Class::{self, Accumulate, Coll, Datatype, Io, Ireduce, P2p, Reduce, Rma};

use super::coll::Variant::{Counted, Immediate, Plain};
use super::io::Access::{Collective, Independent};
use super::p2p::Layout::{Contiguous, Vector};
use super::p2p::Memory::{Device, Host};
use super::p2p::Peer::{Neighbour, Own};
use super::reduce::Mode::{Blocking, NonBlocking, Persistent};
use super::trial::Form::{Apart, InPlace};
use super::trial::Trial;
use super::{coll, io, p2p, reduce, rma};

type Run = fn(&Trial) -> Result<()>;

pub struct Check {
    /// `None` for a call outside every class, which may fail although all the classes work.
    pub class: Option<Class>,
    pub name: &'static str,
    pub(super) run: Run,
}

const fn check(class: Class, name: &'static str, run: Run) -> Check {
    Check {
        class: Some(class),
        name,
        run,
    }
}

const fn gap(name: &'static str, run: Run) -> Check {
    Check {
        class: None,
        name,
        run,
    }
}

/// In the order of running. Those that most often end the job come last.
#[rustfmt::skip]
pub const CHECKS: &[Check] = &[
    check(P2p, "send", p2p::blocking),
    check(P2p, "isend", |t| p2p::non_blocking(t, Neighbour, Device, Device)),
    check(P2p, "send_init", p2p::persistent),
    check(P2p, "send_to_self", p2p::blocking_to_self),
    check(P2p, "isend_to_self", |t| p2p::non_blocking(t, Own, Device, Device)),
    check(P2p, "host_to_device", |t| p2p::non_blocking(t, Neighbour, Host, Device)),
    check(P2p, "device_to_host", |t| p2p::non_blocking(t, Neighbour, Device, Host)),
    check(Datatype, "vector_to_vector", |t| p2p::datatype(t, Vector, Vector)),
    check(Datatype, "vector_to_contiguous", |t| p2p::datatype(t, Vector, Contiguous)),
    check(Datatype, "contiguous_to_vector", |t| p2p::datatype(t, Contiguous, Vector)),
    check(Datatype, "pack", p2p::pack),
    check(Coll, "bcast", coll::bcast),
    check(Coll, "ibcast", coll::ibcast),
    check(Coll, "gather", |t| coll::gather(t, Plain, Apart)),
    check(Coll, "gather_in_place", |t| coll::gather(t, Plain, InPlace)),
    check(Coll, "gatherv", |t| coll::gather(t, Counted, Apart)),
    check(Coll, "gatherv_in_place", |t| coll::gather(t, Counted, InPlace)),
    check(Coll, "igather", |t| coll::gather(t, Immediate, Apart)),
    check(Coll, "igather_in_place", |t| coll::gather(t, Immediate, InPlace)),
    check(Coll, "scatter", |t| coll::scatter(t, Plain, Apart)),
    check(Coll, "scatter_in_place", |t| coll::scatter(t, Plain, InPlace)),
    check(Coll, "scatterv", |t| coll::scatter(t, Counted, Apart)),
    check(Coll, "scatterv_in_place", |t| coll::scatter(t, Counted, InPlace)),
    check(Coll, "iscatter", |t| coll::scatter(t, Immediate, Apart)),
    check(Coll, "iscatter_in_place", |t| coll::scatter(t, Immediate, InPlace)),
    check(Coll, "allgather", |t| coll::allgather(t, Plain, Apart)),
    check(Coll, "allgather_in_place", |t| coll::allgather(t, Plain, InPlace)),
    check(Coll, "allgatherv", |t| coll::allgather(t, Counted, Apart)),
    check(Coll, "allgatherv_in_place", |t| coll::allgather(t, Counted, InPlace)),
    check(Coll, "iallgather", |t| coll::allgather(t, Immediate, Apart)),
    check(Coll, "iallgather_in_place", |t| coll::allgather(t, Immediate, InPlace)),
    check(Coll, "alltoall", |t| coll::alltoall(t, Plain, Apart)),
    check(Coll, "alltoall_in_place", |t| coll::alltoall(t, Plain, InPlace)),
    check(Coll, "alltoallv", |t| coll::alltoall(t, Counted, Apart)),
    check(Coll, "alltoallv_in_place", |t| coll::alltoall(t, Counted, InPlace)),
    check(Coll, "ialltoall", |t| coll::alltoall(t, Immediate, Apart)),
    check(Coll, "ialltoall_in_place", |t| coll::alltoall(t, Immediate, InPlace)),
    check(Reduce, "allreduce", |t| reduce::allreduce(t, Apart, Blocking)),
    check(Reduce, "allreduce_in_place", |t| reduce::allreduce(t, InPlace, Blocking)),
    check(Reduce, "reduce", |t| reduce::reduce(t, Apart, Blocking)),
    check(Reduce, "reduce_in_place", |t| reduce::reduce(t, InPlace, Blocking)),
    check(Reduce, "reduce_scatter_block", |t| reduce::reduce_scatter_block(t, Apart)),
    check(Reduce, "scan", |t| reduce::scan(t, Apart)),
    check(Reduce, "scan_in_place", |t| reduce::scan(t, InPlace)),
    check(Reduce, "exscan", |t| reduce::exscan(t, Apart)),
    check(Reduce, "exscan_in_place", |t| reduce::exscan(t, InPlace)),
    check(Ireduce, "iallreduce", |t| reduce::allreduce(t, Apart, NonBlocking)),
    check(Ireduce, "ireduce", |t| reduce::reduce(t, Apart, NonBlocking)),
    check(Ireduce, "allreduce_init", |t| reduce::allreduce(t, Apart, Persistent)),
    check(Ireduce, "reduce_init", |t| reduce::reduce(t, Apart, Persistent)),
    check(Accumulate, "accumulate", rma::accumulate),
    check(Rma, "put", rma::put),
    check(Rma, "get", rma::get),
    check(Io, "write_at", |t| io::write(t, Independent)),
    check(Io, "read_at", |t| io::read(t, Independent)),
    check(Io, "write_at_all", |t| io::write(t, Collective)),
    check(Io, "read_at_all", |t| io::read(t, Collective)),
    gap("host_to_own_device", |t| p2p::non_blocking(t, Own, Host, Device)),
    gap("reduce_local", reduce::reduce_local),
    gap("reduce_scatter", reduce::reduce_scatter),
    gap("bsend", p2p::buffered),
    // Before Open MPI 6, coll/cuda stages too little of this one and overruns its heap.
    gap("reduce_scatter_block_in_place", |t| reduce::reduce_scatter_block(t, InPlace)),
];

//! The functions of our coll module: each collective in its three forms.

use super::buffers::Displacements::{Addresses, Ints};
use super::buffers::Division::{Consecutive, Even, Typed, Varying};
use super::buffers::Handle;
use super::module::{ENTRIES, Module};
use super::roles::Roles;
use super::stage::Collective;
use ompi::abi::*;
use std::ffi::{c_int, c_void};
use std::mem::transmute;
use std::ptr::null_mut;
use verdict::calls::{Call, Form, Operation};

type Counts = *const c_int;
type Offsets = *const isize;
type Handles = *const Handle;

/// Defines a function of the module. `$more` are the arguments that follow the collective's own.
macro_rules! entry {
    (
        $name:ident, $operation:ident, $form:ident, $index:expr,
        ($($argument:ident: $kind:ty),*), ($($more:ident),*), $($request:ident)?,
        $buffers:pat = $addresses:expr, $divisions:expr, |$roles:ident, $module:pat_param| $describe:expr
    ) => {
        pub unsafe extern "C" fn $name(
            $($argument: $kind,)* $($more: Handle,)* $($request: *mut Handle,)? module: *const Module,
        ) -> c_int {
            type Function = unsafe extern "C" fn($($kind,)* $($more: Handle,)* $($request: *mut Handle,)? Handle) -> c_int;
            // SAFETY: the arguments are Open MPI's, and the covered entry has this same type.
            unsafe {
                let forward = |entry: oca_coll_entry, $buffers: [Handle; 2], _inner: *mut Handle| {
                    $(let $request = _inner;)?
                    transmute::<Handle, Function>(entry.function)($($argument,)* $($more,)* $($request,)? entry.module)
                };
                let collective = Collective {
                    module: &*module,
                    index: $index as usize,
                    call: Call::new(Operation::$operation, Form::$form),
                    request: [$($request,)? null_mut()][0],
                    forward: &forward,
                };
                collective.run(&|| {
                    let ($roles, $module) = (Roles::new((*module).ranks, $addresses, $divisions), &*module);
                    Ok($describe)
                })
            }
        }
    };
}

/// Each line gives a collective's place in the table, the distance to its next form, its arguments,
/// which of them are the send and receive buffers, how those are divided, and their roles.
macro_rules! collectives {
    ($(
        $operation:ident at $index:ident by $step:ident $arguments:tt
        $buffers:pat = $addresses:expr, $divisions:expr, |$roles:ident, $module:pat_param| $describe:expr;
    )*) => {
        /// Our function for each entry of a communicator's table, or null.
        pub fn functions() -> [*mut c_void; ENTRIES] {
            let mut functions = [null_mut(); ENTRIES];
            $({
                entry!(blocking, $operation, Blocking, $index, $arguments, (communicator), ,
                    $buffers = $addresses, $divisions, |$roles, $module| $describe);
                entry!(non_blocking, $operation, NonBlocking, $index + $step, $arguments, (communicator), request,
                    $buffers = $addresses, $divisions, |$roles, $module| $describe);
                entry!(persistent, $operation, Persistent, $index + 2 * $step, $arguments, (communicator, info), request,
                    $buffers = $addresses, $divisions, |$roles, $module| $describe);
                functions[$index as usize] = blocking as Handle;
                functions[($index + $step) as usize] = non_blocking as Handle;
                functions[($index + 2 * $step) as usize] = persistent as Handle;
            })*
            functions[OCA_BARRIER as usize] = barrier as Handle;
            functions[OCA_REDUCE_LOCAL as usize] = reduce_local as Handle;
            functions
        }
    };
}

collectives! {
    Bcast at OCA_BCAST by OCA_COLLECTIVES (buffer: Handle, count: c_int, datatype: Handle, root: c_int)
        [_, buffer] = [null_mut(), buffer], [Even(count, datatype); 2], |roles, _| roles.bcast(root);

    Gather at OCA_GATHER by OCA_COLLECTIVES
        (from: Handle, sent: c_int, from_type: Handle, to: Handle, count: c_int, to_type: Handle, root: c_int)
        [from, to] = [from, to], [Even(sent, from_type), Even(count, to_type)], |roles, _| roles.gather(root);
    Gatherv at OCA_GATHERV by OCA_COLLECTIVES
        (from: Handle, sent: c_int, from_type: Handle, to: Handle, counts: Counts, starts: Counts, to_type: Handle, root: c_int)
        [from, to] = [from, to], [Even(sent, from_type), Varying(counts, starts, to_type)], |roles, _| roles.gather(root);
    Scatter at OCA_SCATTER by OCA_COLLECTIVES
        (from: Handle, sent: c_int, from_type: Handle, to: Handle, count: c_int, to_type: Handle, root: c_int)
        [from, to] = [from, to], [Even(sent, from_type), Even(count, to_type)], |roles, _| roles.scatter(root);
    Scatterv at OCA_SCATTERV by OCA_COLLECTIVES
        (from: Handle, sent: Counts, starts: Counts, from_type: Handle, to: Handle, count: c_int, to_type: Handle, root: c_int)
        [from, to] = [from, to], [Varying(sent, starts, from_type), Even(count, to_type)], |roles, _| roles.scatter(root);

    Allgather at OCA_ALLGATHER by OCA_COLLECTIVES
        (from: Handle, sent: c_int, from_type: Handle, to: Handle, count: c_int, to_type: Handle)
        [from, to] = [from, to], [Even(sent, from_type), Even(count, to_type)], |roles, _| roles.allgather();
    Allgatherv at OCA_ALLGATHERV by OCA_COLLECTIVES
        (from: Handle, sent: c_int, from_type: Handle, to: Handle, counts: Counts, starts: Counts, to_type: Handle)
        [from, to] = [from, to], [Even(sent, from_type), Varying(counts, starts, to_type)], |roles, _| roles.allgather();
    Alltoall at OCA_ALLTOALL by OCA_COLLECTIVES
        (from: Handle, sent: c_int, from_type: Handle, to: Handle, count: c_int, to_type: Handle)
        [from, to] = [from, to], [Even(sent, from_type), Even(count, to_type)], |roles, _| roles.alltoall();
    Alltoallv at OCA_ALLTOALLV by OCA_COLLECTIVES
        (from: Handle, sent: Counts, from_starts: Counts, from_type: Handle, to: Handle, counts: Counts, to_starts: Counts, to_type: Handle)
        [from, to] = [from, to], [Varying(sent, from_starts, from_type), Varying(counts, to_starts, to_type)],
        |roles, _| roles.alltoall();
    Alltoallw at OCA_ALLTOALLW by OCA_COLLECTIVES
        (from: Handle, sent: Counts, from_starts: Counts, from_types: Handles, to: Handle, counts: Counts, to_starts: Counts, to_types: Handles)
        [from, to] = [from, to], [Typed(sent, Ints(from_starts), from_types), Typed(counts, Ints(to_starts), to_types)],
        |roles, _| roles.alltoall();

    Allreduce at OCA_ALLREDUCE by OCA_COLLECTIVES (from: Handle, to: Handle, count: c_int, datatype: Handle, op: Handle)
        [from, to] = [from, to], [Even(count, datatype); 2], |roles, _| roles.allreduce();
    Scan at OCA_SCAN by OCA_COLLECTIVES (from: Handle, to: Handle, count: c_int, datatype: Handle, op: Handle)
        [from, to] = [from, to], [Even(count, datatype); 2], |roles, _| roles.allreduce();
    Exscan at OCA_EXSCAN by OCA_COLLECTIVES (from: Handle, to: Handle, count: c_int, datatype: Handle, op: Handle)
        [from, to] = [from, to], [Even(count, datatype); 2], |roles, _| roles.exscan();
    Reduce at OCA_REDUCE by OCA_COLLECTIVES (from: Handle, to: Handle, count: c_int, datatype: Handle, op: Handle, root: c_int)
        [from, to] = [from, to], [Even(count, datatype); 2], |roles, _| roles.reduce(root);
    ReduceScatterBlock at OCA_REDUCE_SCATTER_BLOCK by OCA_COLLECTIVES
        (from: Handle, to: Handle, count: c_int, datatype: Handle, op: Handle)
        [from, to] = [from, to], [Even(count, datatype); 2], |roles, _| roles.reduce_scatter();
    ReduceScatter at OCA_REDUCE_SCATTER by OCA_COLLECTIVES
        (from: Handle, to: Handle, counts: Counts, datatype: Handle, op: Handle)
        [from, to] = [from, to], [Consecutive(counts, datatype); 2], |roles, _| roles.reduce_scatter();

    NeighborAllgather at OCA_NEIGHBOR_ALLGATHER by OCA_NEIGHBOR_COLLECTIVES
        (from: Handle, sent: c_int, from_type: Handle, to: Handle, count: c_int, to_type: Handle)
        [from, to] = [from, to], [Even(sent, from_type), Even(count, to_type)],
        |roles, module| roles.neighbor_allgather(module.neighbors()?);
    NeighborAllgatherv at OCA_NEIGHBOR_ALLGATHERV by OCA_NEIGHBOR_COLLECTIVES
        (from: Handle, sent: c_int, from_type: Handle, to: Handle, counts: Counts, starts: Counts, to_type: Handle)
        [from, to] = [from, to], [Even(sent, from_type), Varying(counts, starts, to_type)],
        |roles, module| roles.neighbor_allgather(module.neighbors()?);
    NeighborAlltoall at OCA_NEIGHBOR_ALLTOALL by OCA_NEIGHBOR_COLLECTIVES
        (from: Handle, sent: c_int, from_type: Handle, to: Handle, count: c_int, to_type: Handle)
        [from, to] = [from, to], [Even(sent, from_type), Even(count, to_type)],
        |roles, module| roles.neighbor_alltoall(module.neighbors()?);
    NeighborAlltoallv at OCA_NEIGHBOR_ALLTOALLV by OCA_NEIGHBOR_COLLECTIVES
        (from: Handle, sent: Counts, from_starts: Counts, from_type: Handle, to: Handle, counts: Counts, to_starts: Counts, to_type: Handle)
        [from, to] = [from, to], [Varying(sent, from_starts, from_type), Varying(counts, to_starts, to_type)],
        |roles, module| roles.neighbor_alltoall(module.neighbors()?);
    NeighborAlltoallw at OCA_NEIGHBOR_ALLTOALLW by OCA_NEIGHBOR_COLLECTIVES
        (from: Handle, sent: Counts, from_starts: Offsets, from_types: Handles, to: Handle, counts: Counts, to_starts: Offsets, to_types: Handles)
        [from, to] = [from, to], [Typed(sent, Addresses(from_starts), from_types), Typed(counts, Addresses(to_starts), to_types)],
        |roles, module| roles.neighbor_alltoall(module.neighbors()?);
}

entry!(
    reduce_local, ReduceLocal, Blocking, OCA_REDUCE_LOCAL,
    (from: Handle, to: Handle, count: c_int, datatype: Handle, op: Handle), (), ,
    [from, to] = [from, to], [Even(count, datatype); 2], |roles, _| roles.reduce_local()
);

/// It has no buffer, and is covered only so that coll/han finds the table as it expects.
unsafe extern "C" fn barrier(communicator: Handle, module: *const Module) -> c_int {
    type Function = unsafe extern "C" fn(Handle, Handle) -> c_int;
    // SAFETY: the arguments are Open MPI's, and the covered entry has this same type.
    unsafe {
        (*module).call_covered(OCA_BARRIER as usize, |entry| {
            transmute::<Handle, Function>(entry.function)(communicator, entry.module)
        })
    }
}

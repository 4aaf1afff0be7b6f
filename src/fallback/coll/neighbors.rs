//! The neighbors of this rank in a communicator's topology.
//!
//! Only the program calls a neighborhood collective, so MPI's own functions may be asked here.

use crate::failure::{Failure, Result, checked};
use crate::internals::Communicator;
use ompi::abi::*;
use ompi::host::function;
use std::ffi::{c_int, c_void};

/// For each block of a buffer, whether its neighbor exists.
pub struct Neighbors {
    pub sources: Vec<bool>,
    pub destinations: Vec<bool>,
}

/// Calls a function of mpi.h that takes a communicator and then arguments of these types.
macro_rules! mpi {
    ($name:literal, $communicator:expr, $($argument:expr => $kind:ty),*) => {
        function::<Option<unsafe extern "C" fn(*mut c_void, $($kind),*) -> c_int>>($name)
            .ok_or(Failure::Mpi(OCA_MPI_ERR_INTERN as c_int))
            .and_then(|function| checked(function($communicator.0, $($argument),*)))
    };
}

type Out = *mut c_int;

impl Neighbors {
    /// # Safety
    /// The communicator is live, and has a topology.
    pub unsafe fn of(communicator: Communicator) -> Result<Self> {
        let (mut sources, mut destinations): (Vec<c_int>, Vec<c_int>);
        let (mut topology, mut count, mut other_count, mut weighted) = (0, 0, 0, 0);
        // SAFETY: the signatures are those of the MPI standard, and each array has the length given.
        unsafe {
            mpi!(c"PMPI_Topo_test", communicator, &mut topology => Out)?;
            match topology as u32 {
                OCA_MPI_CART => {
                    mpi!(c"PMPI_Cartdim_get", communicator, &mut count => Out)?;
                    sources = Vec::new();
                    for dimension in 0..count {
                        let (mut below, mut above) = (0, 0);
                        mpi!(c"PMPI_Cart_shift", communicator, dimension => c_int, 1 => c_int, &mut below => Out, &mut above => Out)?;
                        sources.extend([below, above]);
                    }
                    destinations = sources.clone();
                }
                OCA_MPI_GRAPH => {
                    let rank = communicator.ranks().own;
                    mpi!(c"PMPI_Graph_neighbors_count", communicator, rank => c_int, &mut count => Out)?;
                    sources = vec![0; count as usize];
                    mpi!(c"PMPI_Graph_neighbors", communicator, rank => c_int, count => c_int, sources.as_mut_ptr() => Out)?;
                    destinations = sources.clone();
                }
                OCA_MPI_DIST_GRAPH => {
                    mpi!(c"PMPI_Dist_graph_neighbors_count", communicator, &mut count => Out, &mut other_count => Out, &mut weighted => Out)?;
                    (sources, destinations) =
                        (vec![0; count as usize], vec![0; other_count as usize]);
                    let mut weights = vec![0; count.max(other_count) as usize + 1];
                    let weights = weights.as_mut_ptr();
                    mpi!(c"PMPI_Dist_graph_neighbors", communicator,
                        count => c_int, sources.as_mut_ptr() => Out, weights => Out,
                        other_count => c_int, destinations.as_mut_ptr() => Out, weights => Out)?;
                }
                _ => (sources, destinations) = (Vec::new(), Vec::new()),
            }
        }
        let exist = |ranks: Vec<c_int>| {
            ranks
                .into_iter()
                .map(|rank| rank != OCA_MPI_PROC_NULL)
                .collect()
        };
        Ok(Self {
            sources: exist(sources),
            destinations: exist(destinations),
        })
    }
}

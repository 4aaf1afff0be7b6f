//! Collectives that only move data.

use std::ffi::c_int;

use anyhow::Result;

use super::trial::{Form, Trial};
use crate::rank::mpi::{IN_PLACE, call, complete};

/// Each has its own algorithms, and may belong to another component.
#[derive(Clone, Copy)]
pub enum Variant {
    Plain,
    /// With a count for each rank, as `MPI_Gatherv`.
    Counted,
    /// Non-blocking, as `MPI_Igather`.
    Immediate,
}

pub fn bcast(t: &Trial) -> Result<()> {
    let (mpi, buffer) = (t.mpi, t.fill(t.target, &t.own())?);
    call!(mpi, MPI_Bcast(buffer, t.count(), mpi.int, 0, mpi.world));
    t.expect(&t.block(0, 0))
}

pub fn ibcast(t: &Trial) -> Result<()> {
    let (mpi, buffer) = (t.mpi, t.fill(t.target, &t.own())?);
    complete!(mpi, MPI_Ibcast(buffer, t.count(), mpi.int, 0, mpi.world));
    t.expect(&t.block(0, 0))
}

#[rustfmt::skip]
pub fn gather(t: &Trial, variant: Variant, form: Form) -> Result<()> {
    let (mpi, root, n, [counts, starts]) = (t.mpi, form.root(t.mpi), t.count(), layout(t));
    let (from, to, int) = (contribution(t, form.here(mpi))?, t.target.pointer(), mpi.int);
    match variant {
        Variant::Plain => call!(mpi, MPI_Gather(from, n, int, to, n, int, root, mpi.world)),
        Variant::Immediate => complete!(mpi, MPI_Igather(from, n, int, to, n, int, root, mpi.world)),
        Variant::Counted => call!(mpi,
            MPI_Gatherv(from, n, int, to, counts.as_ptr(), starts.as_ptr(), int, root, mpi.world)),
    }
    if mpi.rank == root {
        t.expect(&t.per_rank(|rank| t.block(rank, 0)))?;
    }
    Ok(())
}

#[rustfmt::skip]
pub fn scatter(t: &Trial, variant: Variant, form: Form) -> Result<()> {
    let (mpi, root, n, [counts, starts]) = (t.mpi, form.root(t.mpi), t.count(), layout(t));
    let (from, int) = (t.fill(t.source, &t.per_rank(|rank| t.block(mpi.rank, rank)))?, mpi.int);
    let to = match form.here(mpi) {
        Form::Apart => t.target.pointer(),
        Form::InPlace => IN_PLACE,
    };
    match variant {
        Variant::Plain => call!(mpi, MPI_Scatter(from, n, int, to, n, int, root, mpi.world)),
        Variant::Immediate => complete!(mpi, MPI_Iscatter(from, n, int, to, n, int, root, mpi.world)),
        Variant::Counted => call!(mpi,
            MPI_Scatterv(from, counts.as_ptr(), starts.as_ptr(), int, to, n, int, root, mpi.world)),
    }
    if to != IN_PLACE {
        t.expect(&t.block(root, mpi.rank))?;
    }
    Ok(())
}

#[rustfmt::skip]
pub fn allgather(t: &Trial, variant: Variant, form: Form) -> Result<()> {
    let (mpi, n, [counts, starts]) = (t.mpi, t.count(), layout(t));
    let (from, to, int) = (contribution(t, form)?, t.target.pointer(), mpi.int);
    match variant {
        Variant::Plain => call!(mpi, MPI_Allgather(from, n, int, to, n, int, mpi.world)),
        Variant::Immediate => complete!(mpi, MPI_Iallgather(from, n, int, to, n, int, mpi.world)),
        Variant::Counted => call!(mpi,
            MPI_Allgatherv(from, n, int, to, counts.as_ptr(), starts.as_ptr(), int, mpi.world)),
    }
    t.expect(&t.per_rank(|rank| t.block(rank, 0)))
}

#[rustfmt::skip]
pub fn alltoall(t: &Trial, variant: Variant, form: Form) -> Result<()> {
    let (mpi, n, layout) = (t.mpi, t.count(), layout(t));
    let [counts, starts] = layout.each_ref().map(|list| list.as_ptr());
    let from = t.input(form, &t.per_rank(|rank| t.block(mpi.rank, rank)))?;
    let (to, int) = (t.target.pointer(), mpi.int);
    match variant {
        Variant::Plain => call!(mpi, MPI_Alltoall(from, n, int, to, n, int, mpi.world)),
        Variant::Immediate => complete!(mpi, MPI_Ialltoall(from, n, int, to, n, int, mpi.world)),
        Variant::Counted => call!(mpi,
            MPI_Alltoallv(from, counts, starts, int, to, counts, starts, int, mpi.world)),
    }
    t.expect(&t.per_rank(|rank| t.block(rank, mpi.rank)))
}

/// The counts and displacements of one block for each rank, end to end.
fn layout(t: &Trial) -> [Vec<c_int>; 2] {
    let blocks = (0..t.mpi.size).map(|rank| (t.count(), rank * t.count()));
    <(Vec<_>, Vec<_>)>::from_iter(blocks).into()
}

/// The send argument of a gather. In place, a rank's block starts out where it will end up.
fn contribution(t: &Trial, form: Form) -> Result<*mut i32> {
    match form {
        Form::Apart => t.fill(t.source, &t.own()),
        Form::InPlace => {
            t.fill(
                t.target.part(t.mpi.rank as usize * t.length, t.length),
                &t.own(),
            )?;
            Ok(IN_PLACE)
        }
    }
}

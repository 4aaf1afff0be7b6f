//! Collectives that only move data.

use std::ptr;

use anyhow::Result;

use super::trial::{Form, Trial};
use crate::rank::mpi::{IN_PLACE, call};

pub fn bcast(t: &Trial) -> Result<()> {
    let (mpi, buffer) = (t.mpi, t.fill(t.target, &t.own())?);
    call!(mpi, MPI_Bcast(buffer, t.count(), mpi.int, 0, mpi.world));
    t.expect(&t.block(0, 0))
}

pub fn ibcast(t: &Trial) -> Result<()> {
    let (mpi, buffer, mut request) = (t.mpi, t.fill(t.target, &t.own())?, ptr::null_mut());
    call!(
        mpi,
        MPI_Ibcast(buffer, t.count(), mpi.int, 0, mpi.world, &mut request)
    );
    mpi.wait(&mut request)?;
    t.expect(&t.block(0, 0))
}

pub fn gather(t: &Trial, form: Form) -> Result<()> {
    let (mpi, root) = (t.mpi, form.root(t.mpi));
    let source = contribution(t, form.here(mpi))?;
    call!(
        mpi,
        MPI_Gather(
            source,
            t.count(),
            mpi.int,
            t.target.pointer(),
            t.count(),
            mpi.int,
            root,
            mpi.world
        )
    );
    if mpi.rank == root {
        t.expect(&t.per_rank(|rank| t.block(rank, 0)))?;
    }
    Ok(())
}

pub fn scatter(t: &Trial, form: Form) -> Result<()> {
    let (mpi, root) = (t.mpi, form.root(t.mpi));
    let source = t.fill(t.source, &t.per_rank(|rank| t.block(mpi.rank, rank)))?;
    let target = match form.here(mpi) {
        Form::Apart => t.target.pointer(),
        Form::InPlace => IN_PLACE,
    };
    call!(
        mpi,
        MPI_Scatter(
            source,
            t.count(),
            mpi.int,
            target,
            t.count(),
            mpi.int,
            root,
            mpi.world
        )
    );
    if target != IN_PLACE {
        t.expect(&t.block(root, mpi.rank))?;
    }
    Ok(())
}

pub fn allgather(t: &Trial, form: Form) -> Result<()> {
    let (mpi, source) = (t.mpi, contribution(t, form)?);
    call!(
        mpi,
        MPI_Allgather(
            source,
            t.count(),
            mpi.int,
            t.target.pointer(),
            t.count(),
            mpi.int,
            mpi.world
        )
    );
    t.expect(&t.per_rank(|rank| t.block(rank, 0)))
}

pub fn alltoall(t: &Trial, form: Form) -> Result<()> {
    let mpi = t.mpi;
    let source = t.input(form, &t.per_rank(|rank| t.block(mpi.rank, rank)))?;
    call!(
        mpi,
        MPI_Alltoall(
            source,
            t.count(),
            mpi.int,
            t.target.pointer(),
            t.count(),
            mpi.int,
            mpi.world
        )
    );
    t.expect(&t.per_rank(|rank| t.block(rank, mpi.rank)))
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

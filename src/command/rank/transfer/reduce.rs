//! Reductions, all of them sums.

use std::ptr;

use anyhow::Result;

use super::Absent;
use super::trial::{Form, Trial};
use crate::rank::mpi::{call, complete};

#[derive(Clone, Copy)]
pub enum Mode {
    Blocking,
    NonBlocking,
    Persistent,
}

pub fn allreduce(t: &Trial, form: Form, mode: Mode) -> Result<()> {
    let (mpi, source, target, count) = (
        t.mpi,
        t.input(form, &t.own())?,
        t.target.pointer(),
        t.count(),
    );
    let mut request = ptr::null_mut();
    match mode {
        Mode::Persistent => {
            let init = mpi.allreduce_init.ok_or(Absent)?;
            // SAFETY: both buffers hold `count` integers and are never freed.
            let status = unsafe {
                init(
                    source,
                    target,
                    count,
                    mpi.int,
                    mpi.sum,
                    mpi.world,
                    mpi.no_info,
                    &mut request,
                )
            };
            mpi.check("MPI_Allreduce_init", status)?;
            mpi.run_once(&mut [request])?;
        }
        Mode::NonBlocking => complete!(
            mpi,
            MPI_Iallreduce(source, target, count, mpi.int, mpi.sum, mpi.world)
        ),
        Mode::Blocking => call!(
            mpi,
            MPI_Allreduce(source, target, count, mpi.int, mpi.sum, mpi.world)
        ),
    }
    t.expect(&t.sum(0..mpi.size, 0))
}

pub fn reduce(t: &Trial, form: Form, mode: Mode) -> Result<()> {
    let (mpi, root, target, count) = (t.mpi, form.root(t.mpi), t.target.pointer(), t.count());
    let (source, mut request) = (t.input(form.here(mpi), &t.own())?, ptr::null_mut());
    match mode {
        Mode::Persistent => {
            let init = mpi.reduce_init.ok_or(Absent)?;
            // SAFETY: both buffers hold `count` integers and are never freed.
            let status = unsafe {
                init(
                    source,
                    target,
                    count,
                    mpi.int,
                    mpi.sum,
                    root,
                    mpi.world,
                    mpi.no_info,
                    &mut request,
                )
            };
            mpi.check("MPI_Reduce_init", status)?;
            mpi.run_once(&mut [request])?;
        }
        Mode::NonBlocking => complete!(
            mpi,
            MPI_Ireduce(source, target, count, mpi.int, mpi.sum, root, mpi.world)
        ),
        Mode::Blocking => call!(
            mpi,
            MPI_Reduce(source, target, count, mpi.int, mpi.sum, root, mpi.world)
        ),
    }
    if mpi.rank == root {
        t.expect(&t.sum(0..mpi.size, 0))?;
    }
    Ok(())
}

pub fn reduce_scatter_block(t: &Trial, form: Form) -> Result<()> {
    let mpi = t.mpi;
    let source = t.input(form, &t.per_rank(|rank| t.block(mpi.rank, rank)))?;
    call!(
        mpi,
        MPI_Reduce_scatter_block(
            source,
            t.target.pointer(),
            t.count(),
            mpi.int,
            mpi.sum,
            mpi.world
        )
    );
    t.expect(&t.sum(0..mpi.size, mpi.rank))
}

pub fn reduce_scatter(t: &Trial) -> Result<()> {
    let (mpi, counts) = (t.mpi, vec![t.count(); t.mpi.size as usize]);
    let source = t.fill(t.source, &t.per_rank(|rank| t.block(mpi.rank, rank)))?;
    call!(
        mpi,
        MPI_Reduce_scatter(
            source,
            t.target.pointer(),
            counts.as_ptr(),
            mpi.int,
            mpi.sum,
            mpi.world
        )
    );
    t.expect(&t.sum(0..mpi.size, mpi.rank))
}

pub fn scan(t: &Trial, form: Form) -> Result<()> {
    let (mpi, source) = (t.mpi, t.input(form, &t.own())?);
    call!(
        mpi,
        MPI_Scan(
            source,
            t.target.pointer(),
            t.count(),
            mpi.int,
            mpi.sum,
            mpi.world
        )
    );
    t.expect(&t.sum(0..=mpi.rank, 0))
}

pub fn exscan(t: &Trial, form: Form) -> Result<()> {
    let (mpi, source) = (t.mpi, t.input(form, &t.own())?);
    call!(
        mpi,
        MPI_Exscan(
            source,
            t.target.pointer(),
            t.count(),
            mpi.int,
            mpi.sum,
            mpi.world
        )
    );
    if mpi.rank > 0 {
        t.expect(&t.sum(0..mpi.rank, 0))?;
    }
    Ok(())
}

pub fn reduce_local(t: &Trial) -> Result<()> {
    let (mpi, source, target) = (
        t.mpi,
        t.fill(t.source, &t.block(0, 0))?,
        t.fill(t.target, &t.block(1, 0))?,
    );
    call!(
        mpi,
        MPI_Reduce_local(source, target, t.count(), mpi.int, mpi.sum)
    );
    t.expect(&t.sum(0..2, 0))
}

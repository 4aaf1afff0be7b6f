//! One-sided access to the next rank's window over device memory, between two fences.

use std::ptr;

use anyhow::Result;

use super::trial::Trial;
use crate::rank::gpu::Buffer;
use crate::rank::mpi::{Handle, call};

pub fn put(t: &Trial) -> Result<()> {
    let (mpi, source) = (t.mpi, t.fill(t.source, &t.own())?);
    epoch(t, t.target, |window| {
        call!(
            mpi,
            MPI_Put(
                source,
                t.count(),
                mpi.int,
                t.next(),
                0,
                t.count(),
                mpi.int,
                window
            )
        );
        Ok(())
    })?;
    t.expect(&t.block(t.previous(), 0))
}

pub fn get(t: &Trial) -> Result<()> {
    let mpi = t.mpi;
    t.fill(t.source, &t.own())?;
    epoch(t, t.source, |window| {
        call!(
            mpi,
            MPI_Get(
                t.target.pointer(),
                t.count(),
                mpi.int,
                t.next(),
                0,
                t.count(),
                mpi.int,
                window
            )
        );
        Ok(())
    })?;
    t.expect(&t.block(t.next(), 0))
}

pub fn accumulate(t: &Trial) -> Result<()> {
    let (mpi, source) = (t.mpi, t.fill(t.source, &t.own())?);
    t.fill(t.target, &t.own())?;
    epoch(t, t.target, |window| {
        call!(
            mpi,
            MPI_Accumulate(
                source,
                t.count(),
                mpi.int,
                t.next(),
                0,
                t.count(),
                mpi.int,
                mpi.sum,
                window
            )
        );
        Ok(())
    })?;
    t.expect(&t.sum([t.previous(), mpi.rank].into_iter(), 0))
}

fn epoch(t: &Trial, exposed: Buffer, access: impl Fn(Handle) -> Result<()>) -> Result<()> {
    let (mpi, mut window) = (t.mpi, ptr::null_mut());
    let bytes = (t.length * size_of::<i32>()) as isize;
    call!(
        mpi,
        MPI_Win_create(
            exposed.pointer(),
            bytes,
            1,
            mpi.no_info,
            mpi.world,
            &mut window
        )
    );
    call!(mpi, MPI_Win_set_errhandler(window, mpi.errors_return));
    call!(mpi, MPI_Win_fence(0, window));
    access(window)?;
    call!(mpi, MPI_Win_fence(0, window));
    call!(mpi, MPI_Win_free(&mut window));
    Ok(())
}

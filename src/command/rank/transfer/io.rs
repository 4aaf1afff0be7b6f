//! MPI-IO. Each rank has one block of a file, whose other side is plain file access.

use std::ffi::{CString, c_int};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::ptr;

use anyhow::Result;

use super::trial::Trial;
use crate::rank::mpi::{Handle, NO_STATUS, call};

const MODE_RDWR: c_int = 8;

#[derive(Clone, Copy)]
pub enum Access {
    Independent,
    Collective,
}

pub fn write(t: &Trial, access: Access) -> Result<()> {
    let (mpi, source, mut found) = (t.mpi, t.fill(t.source, &t.own())?, vec![0; t.length]);
    let plain = create(t)?;
    // Without this, a write that does nothing would leave nothing to read back.
    plain.write_all_at(bytemuck::cast_slice(&found), offset(t) as u64)?;
    with_file(t, |file| {
        match access {
            Access::Independent => call!(
                mpi,
                MPI_File_write_at(file, offset(t), source, t.count(), mpi.int, NO_STATUS)
            ),
            Access::Collective => call!(
                mpi,
                MPI_File_write_at_all(file, offset(t), source, t.count(), mpi.int, NO_STATUS)
            ),
        }
        Ok(())
    })?;
    plain.read_exact_at(bytemuck::cast_slice_mut(&mut found), offset(t) as u64)?;
    t.compare(&found, &t.own());
    Ok(())
}

pub fn read(t: &Trial, access: Access) -> Result<()> {
    let (mpi, target) = (t.mpi, t.target.pointer());
    create(t)?.write_all_at(bytemuck::cast_slice(&t.own()), offset(t) as u64)?;
    with_file(t, |file| {
        match access {
            Access::Independent => call!(
                mpi,
                MPI_File_read_at(file, offset(t), target, t.count(), mpi.int, NO_STATUS)
            ),
            Access::Collective => call!(
                mpi,
                MPI_File_read_at_all(file, offset(t), target, t.count(), mpi.int, NO_STATUS)
            ),
        }
        Ok(())
    })?;
    t.expect(&t.own())
}

fn path(t: &Trial) -> PathBuf {
    t.scratch.join("data")
}

fn offset(t: &Trial) -> i64 {
    (t.mpi.rank as usize * t.length * size_of::<i32>()) as i64
}

fn create(t: &Trial) -> Result<File> {
    Ok(File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path(t))?)
}

/// The barriers keep plain access apart from a collective call, in which any rank may touch any block.
fn with_file(t: &Trial, access: impl Fn(Handle) -> Result<()>) -> Result<()> {
    let (mpi, mut file) = (t.mpi, ptr::null_mut());
    let name = CString::new(path(t).as_os_str().as_bytes())?;
    call!(mpi, MPI_Barrier(mpi.world));
    call!(
        mpi,
        MPI_File_open(mpi.world, name.as_ptr(), MODE_RDWR, mpi.no_info, &mut file)
    );
    access(file)?;
    call!(mpi, MPI_File_close(&mut file));
    call!(mpi, MPI_Barrier(mpi.world));
    Ok(())
}

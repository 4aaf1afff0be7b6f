//! MPI-IO. Each rank has one block of a file, whose other side is plain file access.

use std::fs;
use std::os::unix::fs::FileExt;

use anyhow::Result;
use verdict::calls::Form;
use verdict::calls::Operation::*;

use super::operand::first_difference;
use super::trial::Trial;
use crate::protocol::checks::Side::{Source, Target};
use crate::rank::mpi::File;

pub fn access(t: &Trial) -> Result<()> {
    let (mpi, call, reads) = (t.mpi, t.check.call, t.check.reads_file());
    let (path, offset) = (
        t.scratch.join("data"),
        mpi.rank as usize * t.length * size_of::<i32>(),
    );
    // With the shared file pointer the ranks come in any order, so all have the same data.
    let is_shared = matches!(call.operation, FileWriteShared | FileReadShared);
    let data = t.data(if is_shared { 0 } else { mpi.rank }, 0);
    let (mut block, mut found) = (vec![0; t.length], vec![0; t.length]);
    data.copy(0, &mut block);
    let buffer = match reads {
        true => t.buffer(Target, &[None])?,
        false => t.buffer(Source, &[Some(data.clone())])?,
    };
    let plain = fs::File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(&path)?;
    // Without the zeroes, a write that does nothing would leave nothing to read back.
    plain.write_all_at(
        bytemuck::cast_slice(if reads { &block } else { &found }),
        offset as u64,
    )?;

    // The barriers keep plain access apart from a collective call, in which any rank may touch any block.
    mpi.barrier(mpi.world)?;
    let file = File::open(mpi, &path, offset as i64)?;
    let is_split = matches!(call.form, Form::SplitBegin | Form::SplitEnd);
    let f = if is_split {
        t.other(call.operation, Form::SplitBegin)?
    } else {
        t.function
    };
    let ((address, count, datatype), handle) = (buffer.message(), file.handle());
    // SAFETY: these are the arguments of the functions with an offset, of those without, and of the
    // second half of a split collective. The operand has a block.
    let result = unsafe {
        let started = match call.operation {
            FileWriteAt | FileReadAt | FileWriteAtAll | FileReadAtAll => {
                f.run((handle, offset as i64, address, count, datatype))
            }
            _ => f.run((handle, address, count, datatype)),
        };
        match started {
            Ok(()) if is_split => t
                .other(call.operation, Form::SplitEnd)?
                .run((handle, address)),
            done => done,
        }
    };
    match result {
        // A blocking call leaves nothing open, so the job can go on.
        Err(error) if call.form == Form::Blocking => _ = t.failure.set(format!("{error:#}")),
        result => result?,
    }
    file.close()?;
    mpi.barrier(mpi.world)?;

    if reads {
        return t.expect(buffer, [data]);
    }
    plain.read_exact_at(bytemuck::cast_slice_mut(&mut found), offset as u64)?;
    t.note(first_difference(&found, &block));
    Ok(())
}

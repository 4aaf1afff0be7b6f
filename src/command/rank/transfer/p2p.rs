//! Sends and receives round a ring, and packing.

use std::ffi::c_int;

use anyhow::Result;
use verdict::calls::Form::{Blocking, NonBlocking, Persistent};
use verdict::calls::Operation::*;
use verdict::calls::Place;

use super::operand::Operand;
use super::trial::Trial;
use crate::protocol::checks::Shape;
use crate::protocol::checks::Side::{Source, Target};
use crate::rank::mpi::{Function, Request};

const TAG: c_int = 0;

/// Each rank sends a block to the next. The other end of the check's call is a non-blocking one.
pub fn exchange(t: &Trial) -> Result<()> {
    let (operation, group) = (t.check.call.operation, t.group);
    let (next, previous, comm) = (group.next, group.previous, group.comm);
    // With the attached buffer on the device, the message itself stays on the host.
    let place = |side| {
        if operation == BufferAttach {
            Place::Host
        } else {
            t.place(side)
        }
    };
    let buffer = |side, data| match operation {
        BufferAttach => t.fill(t.region(side, place(side)), Shape::Contiguous, &[data]),
        _ => t.buffer(side, &[data]),
    };
    let source = buffer(Source, Some(t.own(0)))?;
    let target = buffer(Target, (operation == SendrecvReplace).then(|| t.own(0)))?;
    let ((from, sent, send_type), (to, count, datatype)) = (source.message(), target.message());
    let send_with = |function| {
        let receiving = start(t, t.other(Recv, NonBlocking)?, &target, previous)?;
        if operation == Rsend {
            t.mpi.barrier(comm)?;
        }
        start(t, function, &source, next)?.wait()?;
        receiving.wait()
    };
    match operation {
        Bsend => t
            .mpi
            .buffering(t.spare(Place::Host), || send_with(t.function))?,
        BufferAttach => t.mpi.buffering(t.spare(Place::Device), || {
            send_with(t.other(Bsend, Blocking)?)
        })?,
        Recv | Mrecv => {
            let sending = start(t, t.other(Send, NonBlocking)?, &source, next)?;
            if operation == Mrecv {
                let mut message = t.mpi.match_message(previous, TAG, comm)?;
                // SAFETY: these are MPI_Mrecv's arguments, with an operand and a fresh message.
                unsafe { t.function.run((to, count, datatype, &raw mut message)) }?;
            } else {
                start(t, t.function, &target, previous)?.wait()?;
            }
            sending.wait()?;
        }
        // SAFETY: these are MPI_Sendrecv's arguments, with two operands of one block.
        Sendrecv => unsafe {
            t.function.run((
                from, sent, send_type, next, TAG, to, count, datatype, previous, TAG, comm,
            ))
        }?,
        // SAFETY: these are MPI_Sendrecv_replace's arguments, with an operand of one block.
        SendrecvReplace => unsafe {
            t.function
                .run((to, count, datatype, next, TAG, previous, TAG, comm))
        }?,
        Psend | Precv => {
            let (receive, send) = (t.other(Precv, Persistent)?, t.other(Psend, Persistent)?);
            // SAFETY: both take partitions and an MPI_Count. Each operand is one partition.
            let (receiving, sending) = unsafe {
                (
                    receive.start((to, 1, i64::from(count), datatype, previous, TAG, comm))?,
                    send.start((from, 1, i64::from(sent), send_type, next, TAG, comm))?,
                )
            };
            sending.wait()?;
            receiving.wait()?;
        }
        _ => send_with(t.function)?,
    }
    t.expect(target, [t.data(group.sender(), 0)])
}

/// `function` is a plain send or receive, in any mode and form.
fn start<'a>(
    t: &Trial,
    function: Function<'a>,
    operand: &Operand,
    peer: c_int,
) -> Result<Request<'a>> {
    assert!(matches!(
        function.call().operation,
        Send | Ssend | Rsend | Bsend | Recv
    ));
    let (address, count, datatype) = operand.message();
    // SAFETY: all of those take these arguments, and the operand has a block.
    unsafe { function.start((address, count, datatype, peer, TAG, t.group.comm)) }
}

/// Between the check's datatype and a packed buffer, which in Open MPI is the bare data.
pub fn pack(t: &Trial) -> Result<()> {
    let (operation, comm) = (t.check.call.operation, t.group.comm);
    let is_external = matches!(operation, PackExternal | UnpackExternal);
    let packed = if is_external {
        t.own(0).big_endian()
    } else {
        t.own(0)
    };
    let flat = |side, data| t.fill(t.region(side, t.place(side)), Shape::Contiguous, &[data]);
    let (source, target, expected) = match operation {
        Pack | PackExternal => (
            t.buffer(Source, &[Some(t.own(0))])?,
            flat(Target, None)?,
            packed,
        ),
        _ => (
            flat(Source, Some(packed))?,
            t.buffer(Target, &[None])?,
            t.own(0),
        ),
    };
    let ((from, sent, send_type), (to, count, datatype)) = (source.message(), target.message());
    let (bytes, external) = (t.length * size_of::<i32>(), c"external32".as_ptr());
    // SAFETY: each arm has its function's arguments, where the external ones count in MPI_Aint.
    // The packed operand has `bytes` bytes.
    unsafe {
        match operation {
            Pack => t
                .function
                .run((from, sent, send_type, to, bytes as c_int, &mut 0, comm)),
            Unpack => t
                .function
                .run((from, bytes as c_int, &mut 0, to, count, datatype, comm)),
            PackExternal => {
                t.function
                    .run((external, from, sent, send_type, to, bytes, &mut 0isize))
            }
            _ => t
                .function
                .run((external, from, bytes, &mut 0isize, to, count, datatype)),
        }
    }?;
    t.expect(target, [expected])
}

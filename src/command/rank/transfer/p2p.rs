//! Sends and receives: round a ring of all ranks, or from each rank to itself.

use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::ptr;

use anyhow::Result;

use super::trial::Trial;
use crate::rank::mpi::{Handle, NO_STATUS, call};

/// A vector has few, long runs, since a driver may make one slow copy for each.
const MOST_RUNS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    Neighbour,
    Own,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Host,
    Device,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Contiguous,
    Vector,
}

/// An address, a count and a datatype.
type Message = (*mut i32, c_int, Handle);

impl Peer {
    fn destination_and_origin(self, t: &Trial) -> (c_int, c_int) {
        match self {
            Self::Neighbour => (t.next(), t.previous()),
            Self::Own => (t.mpi.rank, t.mpi.rank),
        }
    }
}

pub fn blocking(t: &Trial) -> Result<()> {
    let (mpi, source) = (t.mpi, t.fill(t.source, &t.own())?);
    // Even ranks send first and odd ranks receive first, so the ring cannot deadlock.
    for turn in 0..2 {
        if turn == mpi.rank % 2 {
            call!(
                mpi,
                MPI_Send(source, t.count(), mpi.int, t.next(), 0, mpi.world)
            );
        } else {
            call!(
                mpi,
                MPI_Recv(
                    t.target.pointer(),
                    t.count(),
                    mpi.int,
                    t.previous(),
                    0,
                    mpi.world,
                    NO_STATUS
                )
            );
        }
    }
    t.expect(&t.block(t.previous(), 0))
}

pub fn blocking_to_self(t: &Trial) -> Result<()> {
    let (mpi, source, target) = (t.mpi, t.fill(t.source, &t.own())?, t.target.pointer());
    let (count, rank) = (t.count(), mpi.rank);
    call!(
        mpi,
        MPI_Sendrecv(
            source, count, mpi.int, rank, 0, target, count, mpi.int, rank, 0, mpi.world, NO_STATUS
        )
    );
    t.expect(&t.own())
}

pub fn non_blocking(t: &Trial, peer: Peer, from: Memory, to: Memory) -> Result<()> {
    let (mut sent, mut received) = (t.own(), vec![0; t.length]);
    let source = match from {
        Memory::Host => sent.as_mut_ptr(),
        Memory::Device => t.fill(t.source, &sent)?,
    };
    let target = match to {
        Memory::Host => received.as_mut_ptr(),
        Memory::Device => t.target.pointer(),
    };
    exchange(
        t,
        peer,
        (source, t.count(), t.mpi.int),
        (target, t.count(), t.mpi.int),
    )?;
    let expected = t.block(peer.destination_and_origin(t).1, 0);
    if to == Memory::Device {
        t.gpu.read(t.target, &mut received)?;
    }
    t.compare(&received, &expected);
    Ok(())
}

/// Moves half a block. A vector takes every other run of the block; the runs between must not change.
pub fn persistent(t: &Trial) -> Result<()> {
    let (mpi, source, target) = (t.mpi, t.fill(t.source, &t.own())?, t.target.pointer());
    let (count, int, world) = (t.count(), mpi.int, mpi.world);
    let (mut receive, mut send) = (ptr::null_mut(), ptr::null_mut());
    call!(
        mpi,
        MPI_Recv_init(target, count, int, t.previous(), 0, world, &mut receive)
    );
    call!(
        mpi,
        MPI_Send_init(source, count, int, t.next(), 0, world, &mut send)
    );
    mpi.run_once(&mut [receive, send])?;
    t.expect(&t.block(t.previous(), 0))
}

pub fn buffered(t: &Trial) -> Result<()> {
    let (mpi, source, target) = (t.mpi, t.fill(t.source, &t.own())?, t.target.pointer());
    let (count, int, world) = (t.count(), mpi.int, mpi.world);
    // Twice the size, since Open MPI's allocator rounds up. After an error it stays attached.
    let mut room = ManuallyDrop::new(vec![0u8; 2 * t.length * size_of::<i32>() + 4096]);
    call!(
        mpi,
        MPI_Buffer_attach(room.as_mut_ptr(), room.len() as c_int)
    );
    call!(mpi, MPI_Bsend(source, count, int, t.next(), 0, world));
    call!(
        mpi,
        MPI_Recv(target, count, int, t.previous(), 0, world, NO_STATUS)
    );
    call!(mpi, MPI_Buffer_detach(&mut ptr::null_mut(), &mut 0));
    drop(ManuallyDrop::into_inner(room));
    t.expect(&t.block(t.previous(), 0))
}

/// From the device to a host buffer, and back.
pub fn pack(t: &Trial) -> Result<()> {
    let (mpi, source, target) = (t.mpi, t.fill(t.source, &t.own())?, t.target.pointer());
    let (count, int, world) = (t.count(), mpi.int, mpi.world);
    let mut host = vec![0; t.length];
    let (packed, bytes) = (host.as_mut_ptr(), size_of_val(&*host) as c_int);
    call!(
        mpi,
        MPI_Pack(source, count, int, packed, bytes, &mut 0, world)
    );
    call!(
        mpi,
        MPI_Unpack(packed, bytes, &mut 0, target, count, int, world)
    );
    t.expect(&t.own())
}

pub fn datatype(t: &Trial, from: Layout, to: Layout) -> Result<()> {
    let mpi = t.mpi;
    let runs = MOST_RUNS.min(t.length / 2);
    let run = t.length / 2 / runs;
    let mut vector = ptr::null_mut();
    call!(
        mpi,
        MPI_Type_vector(
            runs as c_int,
            run as c_int,
            2 * run as c_int,
            mpi.int,
            &mut vector
        )
    );
    call!(mpi, MPI_Type_commit(&mut vector));
    let message = |address, layout| match layout {
        Layout::Contiguous => (address, (runs * run) as c_int, mpi.int),
        Layout::Vector => (address, 1, vector),
    };
    let mut expected = t.block(mpi.rank, 1);
    let (source, target) = (t.fill(t.source, &t.own())?, t.fill(t.target, &expected)?);
    exchange(
        t,
        Peer::Neighbour,
        message(source, from),
        message(target, to),
    )?;
    call!(mpi, MPI_Type_free(&mut vector));

    let stride = |layout| {
        if layout == Layout::Vector {
            2 * run
        } else {
            run
        }
    };
    let sent = t.block(t.previous(), 0);
    for (place, part) in expected
        .chunks_mut(stride(to))
        .zip(sent.chunks(stride(from)))
        .take(runs)
    {
        place[..run].copy_from_slice(&part[..run]);
    }
    t.expect(&expected)
}

fn exchange(t: &Trial, peer: Peer, send: Message, receive: Message) -> Result<()> {
    let (mpi, (destination, origin)) = (t.mpi, peer.destination_and_origin(t));
    let (mut receiving, mut sending) = (ptr::null_mut(), ptr::null_mut());
    call!(
        mpi,
        MPI_Irecv(
            receive.0,
            receive.1,
            receive.2,
            origin,
            0,
            mpi.world,
            &mut receiving
        )
    );
    call!(
        mpi,
        MPI_Isend(
            send.0,
            send.1,
            send.2,
            destination,
            0,
            mpi.world,
            &mut sending
        )
    );
    mpi.wait(&mut receiving)?;
    mpi.wait(&mut sending)
}

//! Collectives that only move data.

use std::ffi::c_int;

use anyhow::{Result, bail};
use verdict::calls::Form;
use verdict::calls::Operation::*;

use super::data::Data;
use super::operand::Operand;
use super::trial::Trial;
use crate::protocol::checks::Side::{Source, Target};
use crate::rank::mpi::{Address, Type};

/// The lists that the `v` and `w` functions take, for one block per member, end to end.
struct Lists {
    counts: Vec<c_int>,
    starts: Vec<c_int>,
    byte_starts: Vec<c_int>,
    /// The same as `MPI_Aint`.
    wide_starts: Vec<isize>,
    types: Vec<Type>,
}

impl Lists {
    fn new(operand: &Operand, members: usize) -> Self {
        let ((_, count, datatype), bytes) = (operand.message(), operand.block_bytes());
        Self {
            counts: vec![count; members],
            starts: (0..members).map(|member| member as c_int * count).collect(),
            byte_starts: (0..members)
                .map(|member| (member * bytes) as c_int)
                .collect(),
            wide_starts: (0..members)
                .map(|member| (member * bytes) as isize)
                .collect(),
            types: vec![datatype; members],
        }
    }
}

/// The root's buffer is the source, and the others' the target.
pub fn bcast(t: &Trial) -> Result<()> {
    let root = t
        .group
        .root(t.mpi.rank, t.check.call.form == Form::Blocking);
    let buffer = t.buffer(
        if root.is_here { Source } else { Target },
        &[Some(t.own(0))],
    )?;
    let (address, count, datatype) = buffer.message();
    // SAFETY: these are MPI_Bcast's arguments, with an operand of one block.
    unsafe {
        t.function
            .run((address, count, datatype, root.argument, t.group.comm))
    }?;
    t.expect(buffer, root.has_block.then(|| t.data(root.owner, 0)))
}

/// Gather, scatter, allgather and alltoall, in all their variants.
pub fn exchange(t: &Trial) -> Result<()> {
    let (operation, group) = (t.check.call.operation, t.group);
    let (members, root) = (
        group.members.len(),
        group.root(t.mpi.rank, t.check.in_place),
    );
    let (gathers, scatters) = (
        matches!(operation, Gather | Gatherv),
        matches!(operation, Scatter | Scatterv),
    );
    let sends_one = gathers
        || matches!(
            operation,
            Allgather | Allgatherv | NeighborAllgather | NeighborAllgatherv
        );
    // In a rooted collective only the root may pass MPI_IN_PLACE.
    let in_place = t.check.in_place && (root.is_here || !(gathers || scatters));

    let sent: Vec<_> = (0..if sends_one { 1 } else { members })
        .map(|index| Some(t.own(index)))
        .collect();
    let mut before = vec![None; if scatters { 1 } else { members }];
    if in_place && sends_one {
        before[group.index] = Some(t.own(0));
    } else if in_place && !scatters {
        before.clone_from(&sent);
    }
    let (source, target) = (t.buffer(Source, &sent)?, t.buffer(Target, &before)?);
    let ((mut from, n, sent), (mut to, m, got)) = (source.message(), target.message());
    if in_place {
        *(if scatters { &mut to } else { &mut from }) = Address::IN_PLACE;
    }
    let (out, into) = (Lists::new(&source, members), Lists::new(&target, members));
    let (ns, ms, starts, places) = (
        out.counts.as_ptr(),
        into.counts.as_ptr(),
        out.starts.as_ptr(),
        into.starts.as_ptr(),
    );
    let (sents, gots, f, comm) = (
        out.types.as_ptr(),
        into.types.as_ptr(),
        t.function,
        group.comm,
    );
    // SAFETY: each arm has its function's arguments. A side that the function takes a block per
    // member from, or gives one to, has that many, and so have the lists, which outlive the wait.
    unsafe {
        match operation {
            Gather | Scatter => f.run((from, n, sent, to, m, got, root.argument, comm)),
            Gatherv => f.run((from, n, sent, to, ms, places, got, root.argument, comm)),
            Scatterv => f.run((from, ns, starts, sent, to, m, got, root.argument, comm)),
            Allgather | Alltoall | NeighborAllgather | NeighborAlltoall => {
                f.run((from, n, sent, to, m, got, comm))
            }
            Allgatherv | NeighborAllgatherv => f.run((from, n, sent, to, ms, places, got, comm)),
            Alltoallv | NeighborAlltoallv => {
                f.run((from, ns, starts, sent, to, ms, places, got, comm))
            }
            Alltoallw => f.run((
                from,
                ns,
                out.byte_starts.as_ptr(),
                sents,
                to,
                ms,
                into.byte_starts.as_ptr(),
                gots,
                comm,
            )),
            NeighborAlltoallw => f.run((
                from,
                ns,
                out.wide_starts.as_ptr(),
                sents,
                to,
                ms,
                into.wide_starts.as_ptr(),
                gots,
                comm,
            )),
            _ => bail!("there is no check for {}", t.check.call),
        }
    }?;

    let index = if sends_one { 0 } else { group.index };
    let senders = match () {
        () if scatters && root.has_block && !in_place => &[root.owner][..],
        () if scatters || gathers && !root.is_here => &[],
        () => &group.members,
    };
    let received: Vec<Data> = senders
        .iter()
        .map(|&sender| t.data(sender, index))
        .collect();
    t.expect(target, received)
}

//! Reductions: sums, by an operator of our own where the datatype is derived, and `MPI_MAXLOC`.

use std::ffi::c_int;
use std::sync::Mutex;

use anyhow::{Result, bail};
use verdict::calls::Operation::*;

use super::operand::{Elements, Operand};
use super::trial::Trial;
use crate::protocol::checks::Shape;
use crate::protocol::checks::Side::{Source, Target};
use crate::rank::mpi::{Address, Operator, Type};

/// The datatype of the current reduction, and the address that its displacements start from.
static REDUCING: Mutex<Option<(Elements, usize)>> = Mutex::new(None);

/// # Safety
/// Both buffers hold `count` elements of the datatype that [`REDUCING`] describes.
unsafe extern "C" fn add(from: *mut i32, to: *mut i32, count: *mut c_int, _: *mut Type) {
    let Some((elements, origin)) = REDUCING.lock().ok().and_then(|current| *current) else {
        return;
    };
    let (from, to) = (from.wrapping_byte_add(origin), to.wrapping_byte_add(origin));
    // SAFETY: the caller vouches for the buffers, and these are the integers of those elements.
    unsafe {
        for index in elements.runs(0..*count as usize).into_iter().flatten() {
            let (from, to) = (from.wrapping_add(index), to.wrapping_add(index));
            to.write_unaligned(to.read_unaligned().wrapping_add(from.read_unaligned()));
        }
    }
}

fn operator<'a>(t: &Trial<'a>, target: &Operand) -> Result<Operator<'a>> {
    let origin = match t.check.shape {
        Shape::Contiguous | Shape::Packed => return Ok(Operator::sum(t.mpi)),
        Shape::DoubleInt => return Ok(Operator::maxloc(t.mpi)),
        Shape::Bottom => target.region.start() as usize,
        Shape::Derived | Shape::Vector | Shape::Resized | Shape::Offset => 0,
    };
    if let Ok(mut current) = REDUCING.lock() {
        *current = Some((target.elements, origin));
    }
    Operator::commutative(t.mpi, add)
}

pub fn reduce(t: &Trial) -> Result<()> {
    let (operation, group, in_place) = (t.check.call.operation, t.group, t.check.in_place);
    let (members, root) = (&group.members[..], group.root(t.mpi.rank, in_place));
    let scatters = matches!(operation, ReduceScatter | ReduceScatterBlock);
    let input: Vec<_> = (0..if scatters { members.len() } else { 1 })
        .map(|index| Some(t.own(index)))
        .collect();
    let source = t.buffer(Source, &input)?;
    let mut target = match in_place {
        true => t.buffer(Target, &input)?,
        false => t.buffer(Target, &[(operation == ReduceLocal).then(|| t.own(1))])?,
    };
    let (mut to, count, datatype) = target.message();
    let from = match in_place {
        // Only the root may pass MPI_IN_PLACE. The others send the buffer that the datatype was made for.
        true if operation == Reduce && !root.is_here => {
            std::mem::replace(&mut to, source.message().0)
        }
        true => Address::IN_PLACE,
        false => source.message().0,
    };
    let (operator, counts) = (operator(t, &target)?, vec![count; members.len()]);
    let (op, f, comm) = (operator.handle(), t.function, group.comm);
    // SAFETY: each arm has its function's arguments. The input has a block for each member where
    // the result is scattered, both operands have one layout, and the operator is for that.
    unsafe {
        match operation {
            Allreduce | ReduceScatterBlock | Scan | Exscan => {
                f.run((from, to, count, datatype, op, comm))
            }
            Reduce => f.run((from, to, count, datatype, op, root.argument, comm)),
            ReduceScatter => f.run((from, to, counts.as_ptr(), datatype, op, comm)),
            ReduceLocal => f.run((from, to, count, datatype, op)),
            _ => bail!("there is no check for {}", t.check.call),
        }
    }?;

    let result = match operation {
        ReduceLocal => Some(t.combine(t.own(0), t.own(1))),
        Reduce if !root.is_here => None,
        Scan => t.reduced(&members[..=group.index], 0),
        Exscan => t.reduced(&members[..group.index], 0),
        _ => t.reduced(members, if scatters { group.index } else { 0 }),
    };
    // The standard leaves the rest of that buffer undefined.
    if scatters && in_place {
        target.keep_first_block();
    }
    result.map_or(Ok(()), |result| t.expect(target, [result]))
}

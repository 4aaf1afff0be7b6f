//! One-sided access to the next rank's window, or to a rank's own.

use anyhow::Result;
use verdict::calls::Operation::*;
use verdict::calls::{Form, Peer, Place};

use super::trial::Trial;
use crate::protocol::checks::Side::{Source, Target};
use crate::protocol::checks::{Shape, Windows};
use crate::rank::mpi::{Address, Operator, Window};

/// The functions that make a window are tried with a Put.
pub fn access(t: &Trial) -> Result<()> {
    let (mpi, check, operation) = (t.mpi, t.check, t.check.call.operation);
    let (next, previous) = match check.peer {
        Peer::Own => (mpi.rank, mpi.rank),
        _ => (t.group.next, t.group.previous),
    };
    let exposes = |rank| check.windows != Windows::Empty || rank % 2 == 0;
    let (near, far) = if operation == Get {
        (Target, Source)
    } else {
        (Source, Target)
    };
    let place = if check.windows == Windows::Host && mpi.rank % 2 == 1 {
        Place::Host
    } else {
        t.place(far)
    };
    // A target's displacements are from the start of its window.
    let shape = if check.shape == Shape::Bottom {
        Shape::Contiguous
    } else {
        check.shape
    };
    let exposed = t.fill(t.region(far, place), shape, &[Some(t.own(1))])?;
    // The second block is what Compare_and_swap compares with.
    let compared = (operation == CompareAndSwap).then(|| Some(t.data(next, 1)));
    let blocks: Vec<_> = [Some(t.own(0))].into_iter().chain(compared).collect();
    let origin = t.buffer(near, &blocks)?;
    let fetches = matches!(operation, GetAccumulate | FetchAndOp | CompareAndSwap);
    let fetched = fetches
        .then(|| t.fill(t.spare(check.source), check.shape, &[None]))
        .transpose()?;

    let window = Window::open(
        mpi,
        exposes(mpi.rank).then_some(exposed.region),
        operation == WinAttach,
    )?;
    let operator = if check.shape == Shape::DoubleInt {
        Operator::maxloc(mpi)
    } else {
        Operator::sum(mpi)
    };
    let f = match operation {
        WinCreate | WinAttach => t.other(Put, Form::Blocking)?,
        _ => t.function,
    };
    let ((here, n, ours), (_, m, theirs)) = (origin.message(), exposed.message());
    let (result, k, kept) = fetched.as_ref().unwrap_or(&origin).message();
    let (at, op, win) = (window.start(next), operator.handle(), window.handle());
    // SAFETY: each arm has its function's arguments. Every rank that exposes memory has laid out
    // one block as `exposed` is, and those that take a single integer are tried with no other type.
    let call = || unsafe {
        match operation {
            _ if !exposes(next) => Ok(()),
            Accumulate => f.run((here, n, ours, next, at, m, theirs, op, win)),
            GetAccumulate => f.run((here, n, ours, result, k, kept, next, at, m, theirs, op, win)),
            FetchAndOp => f.run((here, result, ours, next, at, op, win)),
            CompareAndSwap => f.run((
                here,
                Address(here.0.wrapping_add(1)),
                result,
                ours,
                next,
                at,
                win,
            )),
            _ => f.run((here, n, ours, next, at, m, theirs, win)),
        }
    };
    // The standard allows requests only in a passive-target epoch.
    window.epoch(check.call.form == Form::NonBlocking, call)?;
    window.close()?;

    let old = exposes(next).then(|| t.data(next, 1));
    let new = match operation {
        Get => return t.expect(origin, old),
        Accumulate | GetAccumulate | FetchAndOp => t.combine(t.own(1), t.data(previous, 0)),
        _ => t.data(previous, 0),
    };
    if let Some(fetched) = fetched {
        t.expect(fetched, old)?;
    }
    t.expect(exposed, exposes(mpi.rank).then_some(new))
}

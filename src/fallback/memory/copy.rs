//! Copies runs between the user's buffer and a staging buffer.

use super::context::{Context, STREAM};
use super::pointer::{Allocation, driver};
use super::pool::HostBuffer;
use crate::datatype::Run;
use crate::failure::{Failure, Result};
use cuda::sys::CUmemorytype::{CU_MEMORYTYPE_DEVICE as DEVICE, CU_MEMORYTYPE_HOST as HOST};
use cuda::sys::{CUDA_MEMCPY2D, CUDA_MEMCPY3D, CUresult};
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;
use verdict::MemoryKind;

/// Up to this many driver copies are made as they are.
const FEW_COPIES: usize = 8;
/// About what PCIe carries in the time that it takes to start a copy.
const BYTES_WORTH_ONE_COPY: usize = 32 << 10;
const LONGEST_SPAN_TO_READ: usize = 64 << 20;

/// A run, and the allocation that holds all of it. `None` is host memory.
#[derive(Clone, Copy)]
pub struct Located {
    pub run: Run,
    pub allocation: Option<Allocation>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    FromUser,
    ToUser,
}

impl Direction {
    /// Puts two sides in the order of source and destination.
    fn order<T>(self, user: T, staged: T) -> (T, T) {
        match self {
            Self::FromUser => (user, staged),
            Self::ToUser => (staged, user),
        }
    }
}

/// Copies the runs, and returns once they have landed. It writes nothing between their pieces.
///
/// # Safety
/// Each piece is the caller's to read or write, in the user's buffer and at its place after `staging`.
pub unsafe fn copy(runs: &[Located], staging: isize, direction: Direction) -> Result {
    if direction == Direction::FromUser
        && let Some((allocation, span)) = span_worth_reading(runs)
        && let Ok(whole) = HostBuffer::new(span.len(), &allocation)
    {
        let run = Run::piece(span.start, 0, span.len());
        // SAFETY: the span lies in one allocation, and its copy holds each run at the same distance.
        return unsafe {
            copy(
                &[Located {
                    run,
                    allocation: Some(allocation),
                }],
                whole.address(),
                direction,
            )?;
            let to_copy = whole.address() - span.start;
            runs.iter().try_for_each(|located| {
                copy_on_host(located.run.shifted(to_copy, staging), direction)
            })
        };
    }
    let mut context: Option<Context> = None;
    let queued = runs.iter().try_for_each(|located| {
        let run = located.run.shifted(0, staging);
        let Some(allocation) = &located.allocation else {
            // SAFETY: the caller vouches for the pieces.
            return unsafe { copy_on_host(run, direction) };
        };
        if !context
            .as_ref()
            .is_some_and(|context| context.serves(allocation))
        {
            context.take().map_or(Ok(()), |context| context.wait())?;
            context = Some(Context::enter(allocation)?);
        }
        // SAFETY: the caller vouches for the pieces, and we wait below.
        unsafe { queue(run, direction) }
    });
    // Also after a failure, so that no copy lands in a buffer that has been given back.
    let landed = context.map_or(Ok(()), |context| context.wait());
    queued.and(landed)
}

/// Copies between two places of which `near` holds one.
///
/// # Safety
/// Both are the caller's for that many bytes, and do not overlap.
pub unsafe fn copy_directly(to: isize, from: isize, bytes: usize, near: &Allocation) -> Result {
    let context = Context::enter(near)?;
    // SAFETY: the caller vouches for both places.
    unsafe { driver().cuMemcpyAsync(to as u64, from as u64, bytes, STREAM) }?;
    context.wait()
}

/// Irregular pieces that lie close together are read faster with their gaps, in one copy.
fn span_worth_reading(runs: &[Located]) -> Option<(Allocation, Range<isize>)> {
    if matches!(runs, [only] if only.run.pieces() == 1) {
        return None;
    }
    let copies: usize = runs
        .iter()
        .map(|located| located.run.as_driver_copies().1.pieces())
        .sum();
    let allocation = runs.first()?.allocation.filter(|_| copies > FEW_COPIES)?;
    let spans = runs.iter().map(|located| located.run.span());
    let span = spans.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end))?;
    // The gaps of VMM memory may not be mapped.
    let is_readable = allocation.kind != MemoryKind::Vmm && allocation.holds(&span);
    let longest = LONGEST_SPAN_TO_READ.min(copies.saturating_mul(BYTES_WORTH_ONE_COPY));
    (is_readable && span.len() <= longest).then_some((allocation, span))
}

/// # Safety
/// Both places of each piece are addresses of host memory that is the caller's.
unsafe fn copy_on_host(run: Run, direction: Direction) -> Result {
    run.try_each_piece(&mut |address, staged| {
        let (from, to) = direction.order(address, staged);
        // SAFETY: the caller vouches for both.
        unsafe { std::ptr::copy(from as *const u8, to as *mut u8, run.width) };
        Ok(())
    })
}

/// # Safety
/// Both places of each piece are addresses that are the caller's until it has waited.
unsafe fn queue(run: Run, direction: Direction) -> Result {
    if run.pieces() == 1 {
        // SAFETY: the caller vouches for the piece.
        return Ok(unsafe { queue_one(run, direction) }?);
    }
    let (shape, places) = run.as_driver_copies();
    places.try_each_piece(&mut |address, staged| {
        let one = shape.shifted(address - shape.address, staged - shape.staged);
        // SAFETY: these are pieces of `run`.
        match unsafe { queue_one(one, direction) } {
            // The driver refuses rows that have unmapped VMM memory between them.
            Err(error) if one.pieces() > 1 && error.is(CUresult::CUDA_ERROR_INVALID_VALUE) => {
                one.try_each_piece(&mut |address, staged| {
                    // SAFETY: as above.
                    unsafe { queue_one(Run::piece(address, staged, one.width), direction) }
                })
            }
            result => result,
        }
        .map_err(Failure::from)
    })
}

/// Makes one driver call for a run whose repeats are its rows and its planes.
///
/// # Safety
/// As for [`queue`].
unsafe fn queue_one(run: Run, direction: Direction) -> std::result::Result<(), cuda::Error> {
    let (from, to) = direction.order(run.address, run.staged);
    let [rows, planes @ ..] = run.repeats() else {
        // SAFETY: the caller vouches for both places.
        return unsafe { driver().cuMemcpyAsync(to as u64, from as u64, run.width, STREAM) };
    };
    let (from_type, to_type) = direction.order(DEVICE, HOST);
    let (from_pitch, to_pitch) = direction.order(rows.stride as usize, rows.staged_stride as usize);
    // The memory type says which of the host and device addresses the driver reads.
    macro_rules! description {
        ($kind:ident { $($more:tt)* }) => {
            $kind {
                srcXInBytes: 0,
                srcY: 0,
                srcMemoryType: from_type,
                srcHost: from as *const c_void,
                srcDevice: from as u64,
                srcArray: null_mut(),
                srcPitch: from_pitch,
                dstXInBytes: 0,
                dstY: 0,
                dstMemoryType: to_type,
                dstHost: to as *mut c_void,
                dstDevice: to as u64,
                dstArray: null_mut(),
                dstPitch: to_pitch,
                WidthInBytes: run.width,
                Height: rows.count,
                $($more)*
            }
        };
    }
    let Some(planes) = planes.first() else {
        // SAFETY: the caller vouches for each row.
        return unsafe { driver().cuMemcpy2DAsync_v2(&description!(CUDA_MEMCPY2D {}), STREAM) };
    };
    let (from_step, to_step) =
        direction.order(planes.stride as usize, planes.staged_stride as usize);
    let description = description!(CUDA_MEMCPY3D {
        srcZ: 0,
        srcLOD: 0,
        reserved0: null_mut(),
        srcHeight: from_step / from_pitch,
        dstZ: 0,
        dstLOD: 0,
        reserved1: null_mut(),
        dstHeight: to_step / to_pitch,
        Depth: planes.count,
    });
    // SAFETY: the caller vouches for each row.
    unsafe { driver().cuMemcpy3DAsync_v2(&description, STREAM) }
}

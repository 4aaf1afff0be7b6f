//! The pieces of a datatype, as Open MPI's convertor lists them.

use super::confirm::{internals, needed};
use super::datatype::Datatype;
use super::object::release;
use crate::failure::{Failure, Result};
use ompi::abi::*;
use std::ffi::c_void;
use std::ptr::null_mut;

const PIECES_AT_A_TIME: usize = 512;

struct Convertor(*mut c_void);

impl Convertor {
    /// The convertor computes addresses from `buffer`, and we never have it touch them.
    fn new(datatype: Datatype, count: usize, buffer: *const c_void) -> Result<Self> {
        let ompi = internals();
        // SAFETY: this is how ompio lists a datatype (common_ompio_file_open.c, 4.1.6 and 5.0.10).
        unsafe {
            let created = (ompi.create_convertor)(*ompi.architecture, 0);
            if created.is_null() {
                return Err(Failure::Datatype);
            }
            let convertor = Self(created);
            match (ompi.prepare_convertor)(created, datatype.handle(), count, buffer) {
                0 => Ok(convertor),
                _ => Err(Failure::Datatype),
            }
        }
    }
}

impl Drop for Convertor {
    fn drop(&mut self) {
        // SAFETY: we own its only reference.
        unsafe { release(self.0) }
    }
}

pub fn convertor_body(convertor: *mut c_void) -> *const oca_convertor {
    convertor
        .wrapping_byte_add(internals().host.object_size)
        .cast()
}

/// Gives the offset and size of each piece of one element, in the order in which they are sent.
pub fn each_piece(datatype: Datatype, mut visit: impl FnMut(isize, usize)) -> Result {
    let convertor = Convertor::new(datatype, 1, null_mut())?;
    let (lowest, length) = (datatype.true_lower_bound(), datatype.true_extent());
    let mut pieces = [oca_piece {
        address: null_mut(),
        bytes: 0,
    }; PIECES_AT_A_TIME];
    let mut total = 0;
    loop {
        let (mut count, mut bytes) = (pieces.len() as u32, 0);
        // SAFETY: it fills at most `count` pieces.
        let progress = unsafe {
            (internals().list_pieces)(convertor.0, pieces.as_mut_ptr(), &mut count, &mut bytes)
        };
        for piece in pieces
            .iter()
            .take(count as usize)
            .filter(|piece| piece.bytes > 0)
        {
            let offset = piece.address as isize;
            if offset < lowest || offset - lowest + piece.bytes as isize > length {
                return Err(Failure::Datatype);
            }
            total += piece.bytes;
            visit(offset, piece.bytes);
        }
        match progress {
            0 if bytes > 0 && total <= datatype.size() => {}
            1 if total == datatype.size() => return Ok(()),
            _ => return Err(Failure::Datatype),
        }
    }
}

/// Checks the layouts of a datatype and of a convertor on `MPI_SHORT_INT`, which has a gap.
pub fn confirm_convertor() -> std::result::Result<(), String> {
    // SAFETY: it is a predefined datatype.
    let sample = unsafe { Datatype::new(needed(c"ompi_mpi_short_int")?) };
    let bounds = (
        sample.true_lower_bound(),
        sample.true_extent(),
        sample.extent(),
    );
    let mut pieces = Vec::new();
    if (sample.size(), bounds) != (6, (0, 8, 8))
        || sample.is_one_piece()
        || !Datatype::byte().is_one_piece()
        || each_piece(sample, |offset, bytes| pieces.push((offset, bytes))).is_err()
        || pieces != [(0, 2), (4, 4)]
    {
        return Err("a datatype has an unknown layout".into());
    }
    (has_known_layout(sample) == Some(true))
        .then_some(())
        .ok_or("a convertor has an unknown layout".into())
}

/// The convertor is prepared on the null address. Any other would be shown to accelerator/cuda,
/// which before `cuInit` concludes for good that the driver has no memory pools
/// (`accelerator_cuda_check_mpool`, 5.0.10).
fn has_known_layout(sample: Datatype) -> Option<bool> {
    let convertor = Convertor::new(sample, 3, null_mut()).ok()?;
    let place = convertor_body(convertor.0).cast_mut();
    // SAFETY: a convertor of any release is longer than the head that we read.
    let body = unsafe { place.read() };
    if (body.datatype, body.count, body.buffer, body.local_size)
        != (sample.handle(), 3, null_mut(), 18)
    {
        return Some(false);
    }
    let mut buffer = [0u64; 3];
    let address: *mut c_void = buffer.as_mut_ptr().cast();
    let mut piece = oca_piece {
        address: null_mut(),
        bytes: 0,
    };
    // SAFETY: the convertor is ours, the fields around this one are confirmed, and listing fills
    // one piece without touching the buffer.
    unsafe {
        (*place).buffer = address;
        (internals().list_pieces)(convertor.0, &mut piece, &mut 1, &mut 0);
    }
    Some(piece.address == address)
}

//! Stands in for the convertor where `MPI_Pack`, `MPI_Unpack` and `MPI_Sendrecv_replace` call it.
//!
//! Those go through no table of Open MPI's, so we redirect libmpi's imports of two functions of
//! libopen-pal. Built-in components call the same two for each fragment of a message; the return
//! address tells them apart, at no cost of a driver query.

use crate::callers::code_of;
use crate::counters;
use crate::failure::{Failure, Result, stop_job, to_mpi_code};
use crate::imports::{Import, imports_of};
use crate::internals::{Datatype, convertor_body, internals, needed};
use crate::policy::{self, Caller};
use crate::staging::{Block, repack};
use facts::Quirk;
use ompi::abi::*;
use once_cell::sync::OnceCell;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::ops::Range;
use verdict::calls::{Arguments, Call, Form, Operation};

type Step = unsafe extern "C" fn(*mut c_void, *mut oca_piece, *mut u32, *mut usize) -> i32;

const PACK: usize = 0;
const UNPACK: usize = 1;
const STEPS: [&CStr; 2] = [c"opal_convertor_pack", c"opal_convertor_unpack"];

/// Each converts a whole buffer in one call, and then reads nothing of the convertor (pack.c,
/// unpack.c, sendrecv_replace.c and ompi_datatype_external.c, 4.0.7 to 5.0.10). The first
/// [`ESSENTIAL`] must be there.
const CALLERS: [(&CStr, Operation, Form); 6] = [
    (c"PMPI_Pack", Operation::Pack, Form::Blocking),
    (c"PMPI_Unpack", Operation::Unpack, Form::Blocking),
    (
        c"PMPI_Sendrecv_replace",
        Operation::SendrecvReplace,
        Form::Blocking,
    ),
    (
        c"PMPI_Isendrecv_replace",
        Operation::SendrecvReplace,
        Form::NonBlocking,
    ),
    (
        c"ompi_datatype_pack_external",
        Operation::PackExternal,
        Form::Blocking,
    ),
    (
        c"ompi_datatype_unpack_external",
        Operation::UnpackExternal,
        Form::Blocking,
    ),
];
const ESSENTIAL: usize = 3;

pub struct Convertors {
    originals: [Step; 2],
    imports: [Vec<Import>; 2],
    /// The code of each of [`CALLERS`].
    callers: [Range<usize>; CALLERS.len()],
}

static CONVERTORS: OnceCell<Convertors> = OnceCell::new();

thread_local! {
    static FAILURE: Cell<Option<Failure>> = const { Cell::new(None) };
}

/// `MPI_Sendrecv_replace` ignores a failure to pack, and would send what its buffer happened to
/// hold. Its next step is to post a receive on the same device memory, which fails in its place.
pub fn take_failure() -> Result {
    FAILURE.take().map_or(Ok(()), Err)
}

impl Convertors {
    pub fn find() -> std::result::Result<&'static Self, String> {
        CONVERTORS.get_or_try_init(|| {
            let callers = CALLERS.map(|(name, ..)| code_of(name));
            let imports = STEPS.map(|name| imports_of(name, callers[0].start as *const c_void));
            if callers[..ESSENTIAL].iter().any(Range::is_empty) || imports.iter().any(Vec::is_empty)
            {
                return Err(
                    "MPI_Pack does not call the convertor in a way that can be redirected".into(),
                );
            }
            let originals = [needed::<c_void>(STEPS[PACK])?, needed(STEPS[UNPACK])?];
            // SAFETY: tests/abi/messaging.c compares the type with both declarations.
            let originals = originals
                .map(|address| unsafe { std::mem::transmute::<*mut c_void, Step>(address) });
            Ok(Self {
                originals,
                imports,
                callers,
            })
        })
    }

    /// Sends libmpi's calls to us, or back to libopen-pal.
    ///
    /// # Safety
    /// No other thread is in Open MPI.
    pub unsafe fn redirect(&self, to_us: bool) -> std::result::Result<(), String> {
        let functions = if to_us {
            ENTRIES.ok_or("it runs on x86-64 and 64-bit Arm")?
        } else {
            self.originals
        };
        for (imports, function) in self.imports.iter().zip(functions) {
            // SAFETY: the functions have one type, and ours call the originals.
            let redirect = |import: &Import| unsafe { import.redirect(function as usize) };
            if !imports.iter().all(redirect) {
                return Err("libmpi's imports cannot be written".into());
            }
        }
        Ok(())
    }
}

/// Passes its return address on to [`convert`] as a fifth argument, which Rust cannot say.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[unsafe(naked)]
unsafe extern "C" fn enter<const STEP: usize>(
    _: *mut c_void,
    _: *mut oca_piece,
    _: *mut u32,
    _: *mut usize,
) -> i32 {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!("endbr64", "mov r8, [rsp]", "jmp {}", sym convert::<STEP>);
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!("hint #34", "mov x4, x30", "b {}", sym convert::<STEP>);
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
const ENTRIES: Option<[Step; 2]> = Some([enter::<PACK>, enter::<UNPACK>]);
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const ENTRIES: Option<[Step; 2]> = None;

unsafe extern "C" fn convert<const STEP: usize>(
    convertor: *mut c_void,
    pieces: *mut oca_piece,
    count: *mut u32,
    bytes: *mut usize,
    return_address: usize,
) -> i32 {
    let Some(convertors) = CONVERTORS.get() else {
        return -1;
    };
    let original = convertors.originals[STEP];
    // SAFETY: Open MPI meant to make this very call.
    unsafe {
        match convertors
            .callers
            .iter()
            .position(|code| code.contains(&return_address))
        {
            None => original(convertor, pieces, count, bytes),
            Some(caller) => convert_whole_buffer(convertor, pieces, count, bytes, caller, original),
        }
    }
}

/// # Safety
/// That one of [`CALLERS`] is calling `original` with these arguments.
#[inline(never)]
unsafe fn convert_whole_buffer(
    convertor: *mut c_void,
    pieces: *mut oca_piece,
    count: *mut u32,
    bytes: *mut usize,
    caller: usize,
    original: Step,
) -> i32 {
    let (call, mut is_done) = (Call::new(CALLERS[caller].1, CALLERS[caller].2), false);
    // SAFETY: these callers pass a prepared convertor, and one piece with room for all its data.
    // They add `bytes` to their position, even after a failure.
    unsafe {
        let code = to_mpi_code(|| {
            let staged = stage(call, convertor_body(convertor).read(), pieces.read());
            let is_ignored = call == Call::new(Operation::SendrecvReplace, Form::Blocking);
            FAILURE.set(staged.err().filter(|_| is_ignored));
            staged.map(|staged| is_done = staged)
        });
        if code == 0 && !is_done {
            return original(convertor, pieces, count, bytes);
        }
        if code != 0
            && call.operation == Operation::Unpack
            && internals().host.has(Quirk::UnpackDropsErrors)
        {
            stop_job("MPI_Unpack");
        }
        bytes.write(if is_done {
            (*convertor_body(convertor)).local_size
        } else {
            0
        });
    }
    if is_done { 1 } else { -1 }
}

/// Whether it has done the convertor's work.
///
/// # Safety
/// `call` is converting between the convertor's buffer and `packed`.
unsafe fn stage(call: Call, convertor: oca_convertor, packed: oca_piece) -> Result<bool> {
    // SAFETY: the convertor's datatype lasts for the call.
    let data = Block::new(convertor.buffer, convertor.count, unsafe {
        Datatype::new(convertor.datatype)
    });
    let packed = Block::of_bytes(packed.address as isize, data.bytes().min(packed.bytes));
    let (data_memory, packed_memory) = (data.device_memory()?, packed.device_memory()?);
    let Some(near) = data_memory.or(packed_memory) else {
        return Ok(false);
    };
    let mut sides = [(data, data_memory), (packed, packed_memory)];
    if matches!(
        call.operation,
        Operation::Unpack | Operation::UnpackExternal
    ) {
        sides.reverse();
    }
    let [(from, from_memory), (to, to_memory)] = sides;
    let mut arguments = Arguments {
        source: policy::place(from_memory.as_ref()),
        target: policy::place(to_memory.as_ref()),
        layout: data.layout(data_memory.as_ref(), data.count > 1),
        bytes: data.bytes(),
        ..Arguments::default()
    };
    if call.operation == Operation::SendrecvReplace {
        arguments.target = arguments.source;
    }
    let is_external = matches!(
        call.operation,
        Operation::PackExternal | Operation::UnpackExternal
    );
    let memory = [from_memory.as_ref(), to_memory.as_ref()];
    if !policy::must_stage(call, &arguments, memory, Caller::Program)
        || is_external
        || from.bytes() != to.bytes()
    {
        return Ok(false);
    }
    counters::add_call();
    // SAFETY: the caller vouches for both blocks.
    unsafe { repack(from, to, &near) }.map(|()| true)
}

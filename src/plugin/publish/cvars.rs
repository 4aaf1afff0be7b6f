//! The MPI_T control variables.
//!
//! `DEFAULT_ONLY` makes Open MPI refuse every value from outside, its own setter included, so we
//! write the storage, which readers see live (opal/mca/base/mca_base_var.c, 4.0.7 to 5.0.10).

use super::values::{OTHERS, STEM, strings};
use ompi::abi::{OCA_VAR_FLAG_DEFAULT_ONLY, OCA_VAR_TYPE_INT};
use ompi::phase::Runtime;
use ompi::variable::Variable;
use std::ffi::c_char;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, AtomicPtr, Ordering};
use strum::EnumCount;
use verdict::{Answer, Class, Verdict};

/// Makes `ompi_info` show a variable as "unset", and changes nothing for MPI_T
/// (`var_value_string` in opal/mca/base/mca_base_var.c, 4.0.7 to 5.0.10). `ompi_info` never starts
/// MPI, so a 0 there would read as a no on every node.
const SHOWN_AS_UNSET: u32 = 0x80;

const COUNT: usize = Class::COUNT + OTHERS;

static SUPPORT: AtomicI32 = AtomicI32::new(0);
static STRINGS: [AtomicPtr<c_char>; COUNT] = [const { AtomicPtr::new(null_mut()) }; COUNT];
/// The values before the present ones, which a reader on another thread may still be copying.
static PREVIOUS: [AtomicPtr<c_char>; COUNT] = [const { AtomicPtr::new(null_mut()) }; COUNT];

pub fn register(initial: &Verdict) {
    SUPPORT.store(0, Ordering::Release);
    let name = [STEM, "support"].concat();
    let help = "Known only in a running job, so ask ompi-cuda-info. Through MPI_T: 1 when sends, datatypes, collectives and reductions all work on device buffers; else 0, also before MPI_Init";
    // SAFETY: a static int, in a library that is never unloaded.
    unsafe {
        Variable::of_mpi(&name, help, OCA_VAR_FLAG_DEFAULT_ONLY | SHOWN_AS_UNSET)
            .register(OCA_VAR_TYPE_INT, SUPPORT.as_ptr().cast())
    };
    for (place, ((suffix, topic, value), storage)) in
        strings(initial).iter().zip(&STRINGS).enumerate()
    {
        let help = match place < Class::COUNT {
            true => &[
                "Whether device buffers work in ",
                topic,
                ": yes, no or unknown",
            ]
            .concat(),
            false => *topic,
        };
        Variable::of_mpi(&[STEM, suffix].concat(), help, OCA_VAR_FLAG_DEFAULT_ONLY)
            .register_string(storage, Some(value));
    }
}

pub fn update(_: &Runtime, verdict: &Verdict) {
    for (((_, _, value), storage), previous) in strings(verdict).iter().zip(&STRINGS).zip(&PREVIOUS)
    {
        // SAFETY: Open MPI will `free` the new string, so libc must allocate it. Each old one came
        // from libc too, and has been out of readers' reach since the update before this.
        unsafe {
            let replaced = storage.swap(libc::strdup(value.as_ptr()), Ordering::AcqRel);
            libc::free(previous.swap(replaced, Ordering::AcqRel).cast());
        }
    }
    SUPPORT.store((verdict.support() == Answer::Yes).into(), Ordering::Release);
}

//! Ends the job.

use crate::abi::oca_abort_fn;
use crate::host::function;
use crate::stderr::say;
use std::time::Duration;

/// Open MPI's abort message reaches `mpirun` by another route than ours, and could overtake it.
pub fn say_before_abort(text: &str) {
    say(text);
    std::thread::sleep(Duration::from_millis(300));
}

/// Ends the whole job, also where the launcher would let the other ranks run on.
pub fn abort_job() -> ! {
    // SAFETY: with no communicator, Open MPI's abort asks the runtime to end the job
    // (ompi/runtime/ompi_mpi_abort.c, 4.1.6 and 5.0.10).
    unsafe {
        if let Some(abort) = function::<oca_abort_fn>(c"ompi_mpi_abort") {
            abort(std::ptr::null_mut(), 1);
        }
        libc::_exit(1)
    }
}

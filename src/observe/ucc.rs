//! The UCC library under coll/ucc.

use crate::abi::*;
use facts::{Facts, Ucc};
use loader::Library;
use ompi::vars;

/// `None` until coll/ucc has initialised UCC, which it does for `MPI_COMM_WORLD`. Adds the setting
/// that limits which collectives it takes.
pub fn look(facts: &mut Facts) -> Option<Ucc> {
    let mut components = facts.coll.iter();
    components.find(|coll| coll.name == "ucc" && coll.enabled)?;
    let collectives = vars::mca("coll_ucc_cts")?;
    facts.settings.insert(collectives.name.clone(), collectives);
    let ucc = Library::loaded("libucc.so")?;
    // SAFETY: the function only reads one entry of a static table, which is empty before
    // `ucc_init` (`src/components/mc/ucc_mc.c`, UCC 1.3).
    let is_running = |memory_type| unsafe {
        let available = ucc.function::<oca_ucc_mc_available_fn>(c"ucc_mc_available");
        available.is_some_and(|available| available(memory_type) == 0)
    };
    is_running(OCA_UCC_MEMORY_HOST).then(|| Ucc {
        cuda_memory: is_running(OCA_UCC_MEMORY_CUDA),
    })
}

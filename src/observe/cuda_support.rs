//! Open MPI's own CUDA support, and the driver and devices under it.

use crate::{driver, nodes};
use facts::{Facts, Quirk};
use ompi::abi::oca_component;
use ompi::host::{self, Host, component_name};
use ompi::vars;

/// Fills in `gpu` and `cuda_support`. The BTLs and the settings are in `facts` already.
pub fn complete(host: &Host, _vars: &vars::Reader, facts: &mut Facts) -> Option<()> {
    facts.gpu.driver = driver::look();
    facts.gpu.nodes = nodes::look();
    let support = &mut facts.cuda_support;
    // SAFETY: both flags are one byte in every series.
    unsafe {
        support.built = host::read::<u8>(c"opal_built_with_cuda_support")? != 0;
        support.enabled = host::read::<u8>(c"opal_cuda_support")? != 0;
    }
    if host.has(Quirk::AcceleratorFramework) {
        let selected = host::symbol::<oca_component>(c"opal_accelerator_base_selected_component")?;
        // SAFETY: the symbol is a copy of the component, made before any hook opens.
        let name = unsafe { component_name(selected.as_ptr()) };
        if support.built && name != "cuda" {
            let built_in = || {
                host::symbol::<oca_component>(c"mca_accelerator_cuda_component")
                    .map(|_| "libopen-pal".to_owned())
            };
            support.accelerator_file =
                vars::component_file("accelerator", "cuda").or_else(built_in);
        }
        support.accelerator = Some(name);
    }
    Some(())
}

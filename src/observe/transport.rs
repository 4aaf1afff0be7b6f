//! What lies under pml/ob1 and pml/cm.

use facts::{Btl, Mtl, Quirk};
use ompi::abi::*;
use ompi::host::{self, Host, component_name};
use std::path::Path;

pub fn btls(host: &Host) -> Option<Vec<Btl>> {
    let list = host::symbol(c"mca_btl_base_modules_initialized")?;
    let mut btls = Vec::<Btl>::new();
    // SAFETY: each item names a component and its module, both alive while it is listed.
    for started in unsafe { host.payloads::<oca_started_btl>(list) } {
        // SAFETY: as above.
        let (name, module) = unsafe { (component_name(started.component), *started.module) };
        // A BTL has one module for each network interface.
        if btls.iter().all(|btl| btl.name != name) {
            let device_rdma = module.flags & OCA_BTL_FLAGS_DEVICE_RDMA != 0;
            btls.push(Btl {
                name,
                exclusivity: module.exclusivity,
                // Open MPI takes one that names no protocol at all for a sender
                // (`bml_r2.c`, 5.0.10).
                sends: module.flags & OCA_BTL_FLAG_SEND != 0
                    || module.flags & OCA_BTL_FLAGS_RDMA == 0,
                device_rdma,
            });
        }
    }
    Some(btls)
}

/// # Safety
/// pml/cm has won. Open MPI leaves these pointers dangling after it loses.
pub unsafe fn mtl(host: &Host) -> Option<Mtl> {
    // SAFETY: both symbols are pointers, to the selected component and its module. Only the
    // component of 5 and later reaches as far as `accelerator_support`.
    unsafe {
        let component = host::read::<*const oca_mtl_component>(c"ompi_mtl_base_selected_component")
            .filter(|pointer| !pointer.is_null())?;
        let module = host::read::<*const oca_mtl_module>(c"ompi_mtl")?.as_ref()?;
        Some(Mtl {
            name: component_name(component.cast()),
            unclassified: module.flags & OCA_MTL_FLAG_UNCLASSIFIED != 0,
            direct: host.has(Quirk::AcceleratorFramework) && (*component).accelerator_support,
            // The kernel loads this module when it meets the adapter.
            efa: Path::new("/sys/bus/pci/drivers/efa").exists(),
        })
    }
}

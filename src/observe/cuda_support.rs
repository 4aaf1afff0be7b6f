//! Open MPI's own CUDA support, and the driver and devices under it.

use crate::{driver, image, kernel_module, nodes};
use facts::{Driver, DriverState, Facts, IPC_EXPORTER, IPC_IMPORTER, IpcCause, IpcFault, Quirk};
use ompi::abi::oca_component;
use ompi::host::{self, Host, component_name};
use ompi::vars;
use std::ffi::{CString, c_void};

/// Fills in `gpu` and `cuda_support`. The BTLs and the settings are in `facts` already.
pub fn complete(host: &Host, vars: &vars::Reader, facts: &mut Facts) -> Option<()> {
    gpu(facts);
    let support = &mut facts.cuda_support;
    // SAFETY: both flags are one byte in every series.
    unsafe {
        support.built = host::read::<u8>(c"opal_built_with_cuda_support")? != 0;
        support.enabled = host::read::<u8>(c"opal_cuda_support")? != 0;
    }
    let driver = cuda::Driver::already_loaded();
    // For the library at an address: the functions that the driver lacks, and whether it knows pools.
    let examine = |address: *const c_void| {
        let names = image::driver_functions(address);
        let missing = |driver| driver::missing_of(driver, &names);
        let is_for_vmm = |name: &CString| name.as_bytes().starts_with(image::RECOGNISES_VMM);
        (
            driver.as_ref().map(missing).unwrap_or_default(),
            names.iter().any(is_for_vmm),
        )
    };
    if host.has(Quirk::AcceleratorFramework) {
        let selected = host::symbol::<oca_component>(c"opal_accelerator_base_selected_component")?;
        // SAFETY: the symbol is a copy of the component, made before any hook opens.
        let (name, open) = unsafe { (component_name(selected.as_ptr()), selected.as_ref().open) };
        // The fallback gives accelerator/null another name.
        let is_ours = fallback_link::seen().supplies_accelerator();
        let name = if is_ours { "null".into() } else { name };
        if name == "cuda" {
            (support.missing_functions, support.knows_pools) = examine(open? as *const c_void);
        } else if support.built {
            let built_in = || {
                host::symbol::<oca_component>(c"mca_accelerator_cuda_component")
                    .map(|_| "libopen-pal".to_owned())
            };
            support.accelerator_file =
                vars::component_file("accelerator", "cuda").or_else(built_in);
        }
        support.accelerator = Some(name);
    } else if support.enabled
        && let Some(handle) = host::symbol::<*const c_void>(c"libcuda_handle")
    {
        // Starting CUDA support sets this handle, and nothing clears it. The same library looks up
        // the driver's functions by name (`opal/mca/common/cuda/common_cuda.c`, 4.1.6).
        // SAFETY: the symbol is a pointer.
        support.started = Some(!unsafe { handle.read() }.is_null());
        (support.missing_functions, support.knows_pools) = examine(handle.as_ptr().cast());
    }
    if facts.cuda_support.built && facts.job.shares_host() {
        if let Some(list) = vars.get_if_set("rcache") {
            facts.settings.insert(list.name.clone(), list);
        }
        if facts.btl("smcuda").is_some() {
            ipc_components(host, vars, facts, &|address| examine(address).0);
        }
    }
    let exclusivity = |name| facts.btl(name).map(|btl| btl.exclusivity);
    if exclusivity("sm").is_some() && exclusivity("sm") >= exclusivity("smcuda") {
        facts.smsc = smsc(host);
    }
    Some(())
}

/// Selection drops the components that cannot run, sorts the rest and enables the first
/// (`opal/mca/smsc/base/smsc_base_frame.c`, 5.0.10).
fn smsc(host: &Host) -> Option<String> {
    let (name, _) = host.components("opal", "smsc").into_iter().next()?;
    Some(name)
}

pub(super) fn gpu(facts: &mut Facts) {
    facts.gpu.driver = driver::look();
    facts.gpu.nodes = nodes::look();
    if let Driver::Loaded {
        path,
        state: DriverState::Uninitialised,
        ..
    } = &facts.gpu.driver
    {
        let visible = facts.setting("CUDA_VISIBLE_DEVICES");
        facts.gpu.kernel_module = kernel_module::look(path, &visible.value);
    }
}

fn ipc_components(
    host: &Host,
    vars: &vars::Reader,
    facts: &mut Facts,
    missing_for: &dyn Fn(*const c_void) -> Vec<String>,
) {
    let loaded = host.components("opal", "rcache");
    // A build whose framework we cannot see has an empty list, like one with none of them.
    if loaded.is_empty() && host.framework("opal", "rcache").is_none() {
        return;
    }
    for component in [IPC_EXPORTER, IPC_IMPORTER] {
        let cause = match loaded.iter().find(|(name, _)| name == component) {
            None => IpcCause::NotLoaded(vars::component_file("rcache", component)),
            // In 4.x they leave every driver call to the common library.
            Some(_) if !host.has(Quirk::AcceleratorFramework) => continue,
            Some((_, address)) => match missing_for(address.cast()) {
                missing if missing.is_empty() => continue,
                missing => IpcCause::MissingFunctions(missing),
            },
        };
        if component == IPC_EXPORTER && matches!(cause, IpcCause::NotLoaded(_)) {
            // It stays on Open MPI's list, but fails to add any peer (`btl_smcuda.c`, 4.1.6, 5.0.10).
            facts.btls.retain(|btl| btl.name != "smcuda");
        }
        if let Some(switch) = vars.get_if_set("btl_smcuda_use_cuda_ipc_same_gpu") {
            facts.settings.insert(switch.name.clone(), switch);
        }
        facts.cuda_support.ipc_faults.push(IpcFault {
            component: component.into(),
            cause,
        });
    }
}

//! Completes what was recorded during selection with what can be read now.

use crate::cuda_support;
use crate::origins;
use crate::selection;
use crate::transport;
use facts::{Component, Facts};
use ompi::abi::oca_component;
use ompi::host::{self, Host, component_name};
use ompi::phase::Runtime;
use ompi::vars;

/// No rule needs their defaults.
const PARAMETERS: &[&str] = &[
    "opal_cuda_support",
    "accelerator",
    "pml",
    "btl",
    "btl_smcuda_use_cuda_ipc",
    "btl_smcuda_exclusivity",
    "btl_tcp_progress_thread",
    "mtl_ofi_disable_hmem",
    "mtl_ofi_provider_include",
    "coll",
    "osc",
    "io",
    "mca_base_env_list",
    "mca_base_env_list_delimiter",
];

const ENVIRONMENT: &[&str] = &[
    "CUDA_VISIBLE_DEVICES",
    "FI_PROVIDER",
    "PSM2_CUDA",
    "UCX_TLS",
    "OMPI_MCA_mpi_memory_alloc_kinds",
];

/// The facts of this process. Without a runtime, or before PML selection has ended, they are only
/// what can be seen from outside Open MPI.
pub fn gather(runtime: Option<&Runtime>) -> Facts {
    let library = host::library_name().unwrap_or_default().into();
    let facts = runtime.and_then(complete).unwrap_or_else(from_outside);
    Facts {
        library,
        fallback: fallback_link::seen(),
        ..facts
    }
}

/// What the launcher says, for when we may not look inside Open MPI.
fn from_outside() -> Facts {
    let rank = ["PMIX_RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"]
        .into_iter()
        .find_map(vars::environment);
    let mut facts = Facts::default();
    facts.job.rank = rank.and_then(|rank| rank.value.parse().ok()).unwrap_or(0);
    facts
}

fn complete(host: &Runtime) -> Option<Facts> {
    let mut facts = selection::seen()?;
    let vars = vars::Reader::new()?;
    facts.winner = unforeseen_winner(&facts).or(facts.winner);
    facts.version = Some(host.version);
    facts.job = host.job()?;
    let parameters = PARAMETERS
        .iter()
        .filter_map(|name| vars.get_if_set(name).or_else(|| vars::unregistered(name)));
    for setting in parameters.chain(
        ENVIRONMENT
            .iter()
            .filter_map(|name| vars::environment(name)),
    ) {
        facts
            .settings
            .entry(setting.name.clone())
            .or_insert(setting);
    }
    facts.btls = transport::btls(host)?;
    cuda_support::complete(host, &vars, &mut facts)?;
    if facts.won("cm") {
        // SAFETY: pml/cm has won.
        facts.mtl = unsafe { transport::mtl(host) };
    }
    facts.coll = components(host, &vars, "coll", &mut facts);
    facts.osc = components(host, &vars, "osc", &mut facts);
    facts.libfabric = crate::libfabric::look(&mut facts);
    facts.ucc = crate::ucc::look(&mut facts);
    origins::trace(&mut facts);
    Some(facts)
}

/// A vendor's build may ask a PML that we did not expect it to. The name on record is empty until
/// selection returns; afterwards pml/monitoring replaces it, and pml/v adds a suffix
/// (ompi/mca/pml/v/pml_v_component.c, 4.1.6 and 5.0.10).
fn unforeseen_winner(facts: &Facts) -> Option<String> {
    let selected = host::symbol::<oca_component>(c"mca_pml_base_selected_component")?;
    // SAFETY: the symbol is zeros or a copy of a component.
    let name = unsafe { component_name(selected.as_ptr()) };
    let name = name.split(']').next()?;
    (!["", "monitoring"].contains(&name) && !facts.won(name)).then(|| name.into())
}

/// A framework's components. Their priorities join the settings, so that a finding can cite them.
fn components(
    host: &Host,
    vars: &vars::Reader,
    framework: &str,
    facts: &mut Facts,
) -> Vec<Component> {
    let describe = |(name, _): (String, _)| {
        let parameter = |what: &str| [framework, &name, what].join("_");
        let switch = vars.get(&parameter("enable"));
        let enabled = switch.and_then(|setting| setting.flag()) != Some(false);
        // SAFETY: components hand their priority to the framework as an int, and store it as one.
        let setting = unsafe { vars.get_int(&parameter("priority")) };
        let priority = setting.as_ref().and_then(|setting| setting.number());
        facts
            .settings
            .extend(setting.map(|setting| (setting.name.clone(), setting)));
        Component {
            name,
            priority,
            enabled,
        }
    };
    host.components("ompi", framework)
        .into_iter()
        .filter(|(name, _)| name != facts::FALLBACK_COLL_COMPONENT)
        .map(describe)
        .collect()
}

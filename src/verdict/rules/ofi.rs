//! Does libfabric, under mtl/ofi or btl/ofi, cope with the device pointers that it is handed?

use crate::{Answer, Code, Finding, Severity};
use facts::{Facts, LibfabricCuda, Mtl, Setting};

/// Providers that take a pointer for host memory unless the caller declares it.
const HOST_ONLY_PROVIDERS: [&str; 9] = [
    "efa", "verbs", "tcp", "net", "sockets", "udp", "shm", "ofi_rxm", "ofi_rxd",
];

/// For an mtl/ofi whose provider has offered `FI_HMEM`. Open MPI takes that for CUDA support, and
/// stops copying through the host (`mtl_ofi_component.c`, 5.0.10).
pub(super) fn uses_device_pointers(facts: &Facts, findings: &mut Vec<Finding>) -> Answer {
    let libfabric = facts.libfabric.clone().unwrap_or_default();
    let filter = filter_without_cuda(facts);
    let (answer, cause) = match (libfabric.cuda, &filter) {
        (LibfabricCuda::Started, _) => return Answer::Yes,
        (LibfabricCuda::Unknown, _) => (Answer::Unknown, "may lack CUDA support".into()),
        (_, Some(filter)) => (Answer::No, format!("is kept from CUDA by {filter}")),
        (LibfabricCuda::Absent, None) => (Answer::No, "was built without CUDA".into()),
        (LibfabricCuda::DidNotStart, None) => (Answer::No, "could not load libcudart.so".into()),
    };
    let message = format!(
        "mtl/ofi hands device pointers to a provider that offers FI_HMEM, but libfabric ({}) {cause}",
        libfabric.library
    );
    let mut finding = Finding::new(Code::OfiBuiltWithoutCuda, message);
    if answer == Answer::Unknown {
        finding.severity = Severity::Warning;
    }
    if let Some(filter) = &filter {
        finding = finding.because(filter);
    }
    findings.push(finding.set(&facts.setting("mtl_ofi_disable_hmem"), 1));
    answer
}

/// Such a libfabric refuses to register device memory for btl/ofi, and pml/ob1 then copies through
/// the host (`pml_ob1_accelerator.c`, 5.0.10).
pub(super) fn lacks_cuda(facts: &Facts) -> bool {
    let cuda = facts.libfabric.as_ref().map(|libfabric| libfabric.cuda);
    matches!(
        cuda,
        Some(LibfabricCuda::Absent | LibfabricCuda::DidNotStart)
    )
}

/// `FI_HMEM`, if it is a list that leaves out cuda (`ofi_hmem_set_iface_filter`, libfabric 2.6).
pub(super) fn filter_without_cuda(facts: &Facts) -> Option<Setting> {
    let filter = facts.setting("FI_HMEM");
    let is_cuda = |name: &str| name.eq_ignore_ascii_case("cuda");
    (!filter.value.is_empty() && !filter.value.split(';').any(is_cuda)).then_some(filter)
}

/// Whether the provider can only be one that does not look at a pointer by itself.
pub(super) fn provider_is_host_only(facts: &Facts, mtl: &Mtl) -> bool {
    let allows_no_other = |name: &str| {
        let setting = facts.setting(name);
        let list = setting.list();
        let mut layers = list.names.iter().flat_map(|provider| provider.split(';'));
        !list.negated
            && !list.names.is_empty()
            && layers.all(|layer| {
                HOST_ONLY_PROVIDERS
                    .iter()
                    .any(|known| known.eq_ignore_ascii_case(layer.trim()))
            })
    };
    !mtl.unclassified
        && (mtl.efa
            || allows_no_other("mtl_ofi_provider_include")
            || allows_no_other("FI_PROVIDER"))
}

pub(super) fn without_device_support(facts: &Facts) -> Finding {
    let finding = Finding::new(
        Code::OfiNoDeviceSupport,
        "mtl/ofi of Open MPI 4 hands device pointers to a provider that takes them for host memory",
    );
    match facts.cuda_support.built {
        true => finding.set(&facts.setting("pml"), "ob1"),
        false => finding,
    }
}

//! One round of the fixes that the report advises must be enough.

use verdict::{Class, Code, Finding, Severity};

use support::Job;
use support::Transfers;

/// The findings that can have settings as their fix.
pub const BY_SETTINGS: &[Code] = &[
    Code::UcxNoListedTransport,
    Code::UcxNoListedDevice,
    Code::UcxOutbid,
    Code::NoPml,
    Code::NoDevice,
    Code::OmpiCudaDisabled,
    Code::AcceleratorExcluded,
    Code::NoCudaBtl,
    Code::UcxModulesExcludeCuda,
    Code::UcxTlsExcludesCuda,
    Code::UcxMemtypeCacheEmpty,
    Code::OfiNoDeviceSupport,
    Code::CollCudaExcluded,
    Code::CollCudaOutranked,
    Code::BtlIgnoresDeviceMemory,
    Code::UcxMemtypeCacheUnproven,
    Code::UcxMemtypeCopyOff,
    Code::NoContextAtInit,
    Code::CollOffloaded,
    Code::StagedThroughHost,
    Code::RmaUnsupported,
    Code::RmaUndetermined,
    Code::SmcudaIncomplete,
    Code::UnsafeBtlSetting,
    Code::OfiBuiltWithoutCuda,
    Code::UccWithoutCuda,
    Code::CudaIpcUnavailable,
];

/// Applies every fix at once and transfers again. Returns the findings whose fixes that proved.
pub fn try_out(mut job: Job, before: &Transfers) -> Vec<Code> {
    let (fixable, lasting): (Vec<_>, Vec<_>) = before
        .findings
        .iter()
        .partition(|finding| has_settings(finding));
    let codes: Vec<Code> = fixable.iter().map(|finding| finding.code).collect();

    let mut promised = Class::CORE.to_vec();
    if codes.contains(&Code::RmaUnsupported) || codes.contains(&Code::RmaUndetermined) {
        promised.push(Class::Rma);
    }
    // In an aborted job, what made pml/ucx lose is an error that another PML gets around.
    let lasts = |finding: &&&Finding| {
        finding.severity == Severity::Error && finding.code.page().severity == Severity::Error
    };
    for finding in lasting.iter().filter(lasts) {
        promised.retain(|class| !finding.affects.contains(class));
    }
    if fixable.is_empty() || promised.is_empty() {
        return vec![];
    }

    for (name, value) in fixable.iter().flat_map(|finding| &finding.fix.env) {
        match value {
            Some(value) => job.set(name, value),
            None => job.unset(name),
        }
    }
    let after = Transfers::on(&job);
    let story = format!("--- before\n{before}--- after\n{after}");
    for class in promised {
        assert!(after.work(class), "{class} fails after the fixes\n{story}");
    }
    for code in &codes {
        assert!(BY_SETTINGS.contains(code), "add {code} to BY_SETTINGS");
        let remains = after
            .findings
            .iter()
            .any(|finding| finding.code == *code && has_settings(finding));
        assert!(!remains, "{code} outlives its fix\n{story}");
    }
    codes
}

/// The offer of the fallback does not count, since `verify` measures Open MPI without it.
fn has_settings(finding: &Finding) -> bool {
    // That fix is for programs with such memory, and tests/integration/memory.rs tries it.
    if finding.code == Code::MemoryKindUnsupported {
        return false;
    }
    finding
        .fix
        .env
        .keys()
        .any(|name| name != "OMPI_MCA_mpi_cuda_fallback")
}

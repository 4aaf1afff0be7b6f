//! Settles an unknown with the result of real transfers.

use std::collections::BTreeMap;

use facts::{Driver, DriverState, Facts};
use verdict::{Answer, Class, Code, MemoryKind, Severity, Verdict};

/// Whether each of these classes has worked.
pub type Measurements = BTreeMap<Class, bool>;

/// Doubts about something that the checks do not do, and so cannot settle.
const BEYOND_THE_CHECKS: [Code; 4] = [
    // The data arrives, amid errors.
    Code::CudaIpcUnavailable,
    // The cache misses what a statically linked CUDA runtime allocates, and we call the driver.
    Code::UcxMemtypeCacheUnproven,
    // These two depend on the network, the size of a message, or timing.
    Code::UcxMemtypeCopyOff,
    Code::UnsafeBtlSetting,
];

/// The core classes that are unknown, and that checks could settle.
pub(super) fn open_classes(facts: &Facts, verdict: &Verdict) -> Vec<Class> {
    let has_gpu = matches!(
        facts.gpu.driver,
        Driver::Loaded {
            state: DriverState::Devices(1..),
            ..
        }
    );
    let is_open = |class: &Class| {
        let causes = verdict.causes(&[*class], Answer::Unknown);
        verdict.answer(*class) == Answer::Unknown
            && !causes
                .iter()
                .any(|cause| BEYOND_THE_CHECKS.contains(&cause.code))
    };
    Class::CORE
        .into_iter()
        .filter(|_| has_gpu)
        .filter(is_open)
        .collect()
}

pub(super) fn apply(measurements: &Measurements, verdict: &mut Verdict) {
    for (&class, &works) in measurements {
        if verdict.answer(class) != Answer::Unknown {
            continue;
        }
        verdict.operations.insert(class, works.into());
        verdict.memory[MemoryKind::Plain as usize] = verdict.support();
        if !works {
            for kind in [MemoryKind::Pool, MemoryKind::Vmm] {
                verdict.memory[kind as usize] = Answer::No;
            }
            verdict
                .findings
                .retain(|finding| finding.code != Code::MemoryKindUnsupported);
            continue;
        }
        // A doubt stays as a note, since it is why the plugin still says unknown.
        for finding in verdict
            .findings
            .iter_mut()
            .filter(|finding| finding.affects.contains(&class))
        {
            finding.affects.retain(|affected| *affected != class);
            let still_matters = |class: &Class| {
                Class::CORE.contains(class) && verdict.operations[class] != Answer::Yes
            };
            if !finding.affects.iter().any(still_matters) {
                finding.severity = Severity::Note;
            }
        }
    }
}

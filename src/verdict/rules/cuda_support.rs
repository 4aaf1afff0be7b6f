//! Is Open MPI's own copy engine on?

use super::gpu::missing_driver;
use crate::{Answer, Code, Finding};
use facts::{Driver, Facts, Outcome, Quirk, Source};

pub(super) fn judge(facts: &Facts, findings: &mut Vec<Finding>) -> Answer {
    if !facts.cuda_support.built {
        findings.push(Finding::new(
            Code::OmpiBuiltWithoutCuda,
            format!("{} was built without CUDA", facts.library),
        ));
        return Answer::No;
    }
    if !facts.cuda_support.requested {
        findings.push(disabled(facts));
    }
    match &facts.cuda_support.accelerator {
        // It binds its functions lazily, and may never come to the missing one.
        Some(name) if name == "cuda" => complete_driver(facts, Answer::Unknown, findings),
        Some(name) => {
            findings.extend(other_accelerator(facts, name));
            Answer::No
        }
        None => {
            if facts.cuda_support.requested
                && !facts.cuda_support.enabled
                && missing_driver(facts).is_none()
            {
                findings.push(Finding::new(
                    Code::DriverLoadFailed,
                    "libcuda.so.1 is installed, but Open MPI could not load it",
                ));
            }
            started(facts, findings)
                .and(facts.cuda_support.enabled.into())
                .and(complete_driver(facts, Answer::No, findings))
        }
    }
}

/// Yes, unless the driver lacks a function that the engine calls.
fn complete_driver(facts: &Facts, otherwise: Answer, findings: &mut Vec<Finding>) -> Answer {
    match &facts.gpu.driver {
        Driver::Loaded { path, missing, .. } if !missing.is_empty() => {
            findings.push(Finding::new(
                Code::DriverTooOld,
                format!("{path} lacks {}", missing.join(", ")),
            ));
            otherwise
        }
        _ => Answer::Yes,
    }
}

fn disabled(facts: &Facts) -> Finding {
    let current = facts.setting("opal_cuda_support");
    // The old spelling is read last, and would win: even from a file, over the environment.
    let old = Some(facts.setting("mpi_cuda_support")).filter(|old| old.flag() == Some(false));
    let cause = old.as_ref().unwrap_or(&current);
    let message = format!(
        "CUDA support is built in, but switched off by {}=0",
        cause.name
    );
    let finding = Finding::new(Code::OmpiCudaDisabled, message);
    match current.source {
        Source::Override(_) => finding.because(&current).set(&current, 1),
        _ => finding.because(cause).set(cause, 1),
    }
}

/// 5 and later: why accelerator/cuda was not selected, beyond being switched off.
fn other_accelerator(facts: &Facts, selected: &str) -> Option<Finding> {
    let list = facts.setting("accelerator");
    let Some(file) = &facts.cuda_support.accelerator_file else {
        return Some(Finding::new(
            Code::AcceleratorMissing,
            "mca_accelerator_cuda.so is not installed",
        ));
    };
    if !list.list().admits("cuda") {
        return Some(
            Finding::new(
                Code::AcceleratorExcluded,
                format!("{list} leaves out accelerator/cuda"),
            )
            .admit(&list, "cuda"),
        );
    }
    let error = facts.load_errors.get(file);
    if missing_driver(facts).is_some() || (!facts.cuda_support.requested && error.is_none()) {
        return None;
    }
    let code = match error {
        Some(error) if error.contains("undefined symbol: cu") => Code::DriverTooOld,
        _ => Code::AcceleratorLoadFailed,
    };
    Some(
        Finding::new(
            code,
            format!("{file} did not load, so accelerator/{selected} was selected"),
        )
        .with_load_error(facts, file),
    )
}

/// 4.x: the engine starts only if some transport calls `mca_common_cuda_stage_one_init`.
fn started(facts: &Facts, findings: &mut Vec<Finding>) -> Answer {
    let opened = |name: &str| facts.opened_btls.iter().any(|btl| btl == name);
    let ucx_calls = facts.has(Quirk::PmlUcxStartsCudaSupport)
        && facts
            .ucx_context()
            .is_some_and(|ucx| ucx.cuda_memory == Some(true))
        && facts
            .candidate("ucx")
            .is_some_and(|pml| pml.outcome != Outcome::OpenFailed);
    if ["smcuda", "tcp", "openib"]
        .iter()
        .any(|name| facts.btl(name).is_some())
        || (ucx_calls && facts.won("ucx"))
    {
        return Answer::Yes;
    }
    if !(opened("smcuda") || opened("openib") || ucx_calls) {
        let list = facts.setting("btl");
        // With no interface left it still makes the call, unless btl_tcp_if_include made it fail.
        if opened("tcp") {
            let message = "btl/tcp found no interface to use, and may not have switched CUDA on";
            let finding = Finding::new(Code::CudaBtlClosed, message);
            findings.push(
                finding
                    .because(&list)
                    .advise("Let btl/tcp use a network interface, or let btl/smcuda run."),
            );
            return Answer::Unknown;
        }
        let finding = Finding::new(
            Code::NoCudaBtl,
            "none of the BTLs that switch CUDA on (smcuda, tcp, openib) is running",
        );
        findings.push(match list.list().admits("smcuda") {
            true => finding.advise("Install btl/smcuda, or let btl/tcp use a network interface."),
            false => finding.admit(&list, "smcuda"),
        });
        return Answer::No;
    }
    // The caller has since closed and let go of libcuda. The functions that it looked up stay
    // valid only as long as somebody else holds the library.
    if facts.cuda_support.enabled && facts.gpu.driver == Driver::NotLoaded {
        findings.push(Finding::new(Code::CudaBtlClosed, "the transport that switched CUDA on has closed again, and libcuda was unloaded with it"));
        return Answer::Unknown;
    }
    Answer::Yes
}

//! Is Open MPI's own CUDA support on?

use super::components;
use super::gpu::missing_driver;
use crate::{Answer, Class, Code, Finding, Owner};
use facts::{Btl, Driver, Facts, Outcome, Quirk, Source};

pub(super) fn judge(facts: &Facts, findings: &mut Vec<Finding>) -> Answer {
    if !facts.cuda_support.built {
        findings.push(built_without_cuda(facts));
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

/// Whether `MPI_Init` aborts at once, before it selects anything, because CUDA support is demanded
/// of a build that has none (`ompi/runtime/ompi_mpi_params.c`, 4.1.6 and 5.0.10).
pub(super) fn aborts_start(facts: &Facts) -> bool {
    facts.cuda_support.requested && !facts.cuda_support.built
}

fn built_without_cuda(facts: &Facts) -> Finding {
    let rebuild = match facts.has(Quirk::AcceleratorFramework) {
        // configure leaves CUDA out unless it finds libcuda (`config/opal_check_cuda.m4`, 5.0.10).
        true => "--with-cuda=$CUDA_HOME and --with-cuda-libdir=$CUDA_HOME/lib64/stubs",
        false => "--with-cuda",
    };
    let message = format!("{} was built without CUDA", facts.library);
    let mut finding = Finding::new(Code::OmpiBuiltWithoutCuda, message)
        .advise(format!("Use an Open MPI configured with {rebuild}."));
    if !aborts_start(facts) {
        return finding;
    }
    (finding.affects, finding.owner) = (Class::ALL.into(), Owner::Configuration);
    finding.fix.text += " To run on host buffers with this one, take the setting away.";
    for setting in ["opal_cuda_support", "mpi_cuda_support"].map(|name| facts.setting(name)) {
        if setting.flag() == Some(true) {
            finding.message += &format!(", and {}=1 makes its MPI_Init abort", setting.name);
            finding = match setting.source {
                Source::Environment => finding.because(&setting).unset(&setting),
                _ => finding.because(&setting).set(&setting, 0),
            };
        }
    }
    finding
}

/// Yes, unless the driver lacks a function that this build of Open MPI calls.
fn complete_driver(facts: &Facts, otherwise: Answer, findings: &mut Vec<Finding>) -> Answer {
    let missing = &facts.cuda_support.missing_functions;
    match &facts.gpu.driver {
        Driver::Loaded { path, .. } if !missing.is_empty() => {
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

/// 4.x: CUDA support starts only if some transport calls `mca_common_cuda_stage_one_init`
/// (`opal/mca/common/cuda/common_cuda.c`, 4.1.6).
fn started(facts: &Facts, findings: &mut Vec<Finding>) -> Answer {
    let answer = match facts.cuda_support.started {
        Some(true) => Answer::Yes,
        _ => has_transport_that_starts_it(facts, findings),
    };
    // A transport that closes lets go of libcuda, even one that never started CUDA support. The
    // functions that were looked up stay valid only as long as somebody else holds the library.
    if answer == Answer::Yes && facts.cuda_support.enabled && facts.gpu.driver == Driver::NotLoaded
    {
        findings.push(Finding::new(Code::CudaBtlClosed, "the transport that switched CUDA on has closed again, and libcuda was unloaded with it"));
        return Answer::Unknown;
    }
    answer
}

/// Tells the same from the transports. It also holds for a job whose CUDA support is switched off.
fn has_transport_that_starts_it(facts: &Facts, findings: &mut Vec<Finding>) -> Answer {
    let opened = |name: &str| facts.opened_btls.iter().any(|btl| btl == name);
    let ucx_calls = facts.has(Quirk::PmlUcxStartsCudaSupport)
        && facts
            .ucx_context()
            .is_some_and(|ucx| ucx.cuda_memory == Some(true))
        && facts
            .candidate("ucx")
            .is_some_and(|pml| pml.outcome != Outcome::OpenFailed);
    let starts_it = |btl: &Btl| components::btl(&btl.name).starts_cuda_support;
    if facts.btls.iter().any(starts_it) || (ucx_calls && facts.won("ucx")) {
        return Answer::Yes;
    }
    if !(opened("smcuda") || opened("openib") || ucx_calls) {
        let list = facts.setting("btl");
        // With no interface left it still makes the call, unless btl_tcp_if_include made it fail.
        // It has had its turn once any BTL has started.
        let did_not = facts.cuda_support.started == Some(false) && !facts.btls.is_empty();
        if opened("tcp") && !did_not {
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
    Answer::Yes
}

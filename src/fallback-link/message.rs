//! What users read of the fallback.

#![forbid(unsafe_code)]

use crate::interface::Stop;
use facts::Job;
use verdict::render::{self, printable};
use verdict::{Answer, Code, MemoryKind, Verdict};

/// Why `abort` stops the job. `native` is the verdict without the fallback.
pub fn stopping(stop: &Stop, job: &Job, native: &Verdict) -> String {
    let memory = match stop.kind {
        MemoryKind::Plain => "device memory from cudaMalloc",
        MemoryKind::Pool => "device memory from a pool (cudaMallocAsync)",
        MemoryKind::Vmm => "device memory from cuMemMap (VMM)",
        MemoryKind::Managed => "managed memory",
    };
    let mut text = format!(
        "stopping the job, as mpi_cuda_fallback=abort asks: rank {} on {} called {} on {memory}, which would fail.\n",
        job.rank,
        printable(&job.host),
        printable(stop.function),
    );
    let judgement = native.native.judge_on(stop.kind, stop.call, stop.arguments);
    let exception = judgement.exception.map(|exception| exception.code);
    let mut causes: Vec<_> = native
        .findings
        .iter()
        .filter(|finding| Some(finding.code) == exception)
        .collect();
    if causes.is_empty() && native.answer(judgement.class) == Answer::Yes {
        causes.extend(
            native
                .findings
                .iter()
                .find(|finding| finding.code == Code::MemoryKindUnsupported),
        );
    } else if causes.is_empty() {
        causes = native.causes(&[judgement.class], native.answer(judgement.class));
    }
    causes
        .into_iter()
        .for_each(|finding| text += &render::finding(finding));
    text
}

/// What one rank says if the fallback was asked for and is not in place.
pub fn unavailable(verdict: &Verdict) -> Option<String> {
    let finding = verdict
        .findings
        .iter()
        .find(|finding| finding.code == Code::FallbackUnavailable)?;
    Some(
        [
            "mpi_cuda_fallback has no effect; going on.\n",
            &render::finding(finding),
        ]
        .concat(),
    )
}

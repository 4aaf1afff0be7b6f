//! What people see when a job fails, and the findings that can be behind it.

use crate::Code::{self, *};

#[derive(Debug, PartialEq)]
pub struct Symptom {
    pub title: &'static str,
    /// Parts of the messages of Open MPI, UCX and the kernel, or the words that people use.
    pub phrases: &'static [&'static str],
    pub meaning: &'static str,
    /// The likeliest first.
    pub causes: &'static [Code],
}

/// Those with the most telling phrases come first, since a pasted log often has several.
pub const SYMPTOMS: &[Symptom] = &[
    Symptom {
        title: "CUDA IPC errors",
        phrases: &[
            "cuIpcGetMemHandle",
            "cuIpcOpenMemHandle",
            "cuIpcOpenEventHandle",
            "Failed to register remote memory",
        ],
        meaning: "Two ranks of one host could not share a buffer by CUDA IPC. If cuIpcGetMemHandle failed, the buffer is from a memory pool or from cuMemMap, which that call refuses. If opening the handle failed, the receiver cannot see the sender's GPU, as when Slurm binds one GPU to each task.",
        causes: &[CudaIpcUnavailable, MemoryKindUnsupported, SmcudaIncomplete],
    },
    Symptom {
        title: "Bad address, or errno 14",
        phrases: &["Bad address", "errno = 14", "EFAULT", "Read -1, expected"],
        meaning: "Open MPI or UCX took a device pointer for host memory and passed it to the kernel, which cannot read it. Open MPI often retries for ever, so the job hangs and prints the line again and again.",
        causes: &[
            OmpiBuiltWithoutCuda,
            OmpiCudaDisabled,
            UcxBuiltWithoutCuda,
            UcxTlsExcludesCuda,
            NoCudaBtl,
            UcxMemtypeCacheEmpty,
            MemoryKindUnsupported,
            GapBottom,
        ],
    },
    Symptom {
        title: "A segmentation fault in an MPI call",
        phrases: &[
            "invalid permissions for mapped object",
            "Invalid permissions (2)",
            "SEGV_ACCERR",
            "Segmentation fault",
            "SIGSEGV",
            "segfault",
            "signal 11",
        ],
        meaning: "The CPU read or wrote device memory. The words \"invalid permissions\" mark that kind of fault; \"address not mapped\" points to an ordinary bug instead. If most calls work and one crashes, see the page of that MPI function.",
        causes: &[
            OmpiBuiltWithoutCuda,
            OmpiCudaDisabled,
            UcxBuiltWithoutCuda,
            UcxTlsExcludesCuda,
            UcxCudaModuleNotLoaded,
            IreduceUnsupported,
            AccumulateUnsupported,
            CollCudaExcluded,
            MemoryKindUnsupported,
        ],
    },
    Symptom {
        title: "Wrong results",
        phrases: &[
            "wrong result",
            "wrong data",
            "wrong answer",
            "wrong value",
            "incorrect result",
            "corrupt",
            "stale data",
            "garbage",
        ],
        meaning: "The commonest cause is a missing stream synchronisation. MPI knows nothing of CUDA streams, so it may send a buffer that a kernel has not finished writing. Call cudaStreamSynchronize or cudaDeviceSynchronize before the MPI call; if CUDA_LAUNCH_BLOCKING=1 makes the results right, this is the cause. A few calls also give wrong data through faults in Open MPI.",
        causes: &[GapReduceScatter, GapReduceLowerBound, GapMatchedReceive],
    },
    Symptom {
        title: "MPI_Init aborts",
        phrases: &[
            "No components were able to be opened in the pml",
            "PML ucx cannot be selected",
            "PML add procs failed",
            "not compiled with any support",
            "MPI_Init aborts",
            "error occurred in MPI_Init",
        ],
        meaning: "No PML can run with these settings, no transport reaches the other ranks, or CUDA support was asked of a build that has none.",
        causes: &[
            NoPml,
            UcxNoListedTransport,
            UcxNoThreadMultiple,
            NoContextAtInit,
            OmpiBuiltWithoutCuda,
        ],
    },
    Symptom {
        title: "libcuda does not load",
        phrases: &[
            "libcuda.so",
            "unable to open mca_accelerator_cuda",
            "supporting CUDA libraries",
        ],
        meaning: "Open MPI was built with CUDA, and this node has no driver. On a node without a GPU the message is harmless, and the plugin silences it.",
        causes: &[NoDriver, DriverLoadFailed, AcceleratorLoadFailed],
    },
    Symptom {
        title: "The driver does not start",
        phrases: &[
            "version mismatch",
            "SYSTEM_DRIVER_MISMATCH",
            "CUDA_ERROR_NO_DEVICE",
            "no CUDA-capable device",
            "cuInit",
        ],
        meaning: "CUDA fails before MPI has any part in it.",
        causes: &[DriverInitFailed, NoDevice, KernelModuleNotLoaded],
    },
    Symptom {
        title: "A hang",
        phrases: &[
            "hang",
            "hung",
            "deadlock",
            "stuck",
            "cannot find remote protocol",
        ],
        meaning: "The ranks differ in what they can do with device memory, or chose different components for a window. A hang with a flood of \"Bad address\" lines is that symptom instead.",
        causes: &[RanksDisagree, GapWindows, UcxMemtypeCopyOff],
    },
    Symptom {
        title: "Slow transfers",
        phrases: &["slow", "low bandwidth", "poor performance"],
        meaning: "Device data goes through host memory, where CUDA IPC or GPUDirect RDMA could carry it directly. ompi-cuda-info verify --bandwidth measures it.",
        causes: &[
            NoContextAtInit,
            StagedThroughHost,
            UcxNoListedDevice,
            UcxNoThreadMultiple,
        ],
    },
];

impl Symptom {
    /// Whether one of its phrases begins at a word of `text`, in any letter case and spacing.
    pub fn is_in(&self, text: &str) -> bool {
        let words = |text: &str| {
            let words = text
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty());
            words.fold(String::new(), |all, word| all + " " + &word.to_lowercase())
        };
        let text = words(text) + " ";
        self.phrases
            .iter()
            .map(|phrase| words(phrase))
            .any(|phrase| {
                // A word may have another ending, but errno 140 is not errno 14.
                let end = if phrase.ends_with(char::is_numeric) {
                    " "
                } else {
                    ""
                };
                text.contains(&(phrase + end))
            })
    }
}

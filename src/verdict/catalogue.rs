//! Every finding code with its texts. `docs/findings.md` and `ompi-cuda-info explain` come from here.

use crate::Class::{self, *};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// A core class does not work.
    Error,
    /// A core class is in doubt, or works slowly.
    Warning,
    /// Worth knowing; the core classes are not touched.
    Note,
}

/// Where the cause of a finding lies, and so who can mend it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Owner {
    /// This node's driver or devices. Another node may be fine.
    Node,
    /// A setting, in the environment or a file.
    Configuration,
    /// How Open MPI or one of its libraries was built or installed.
    Build,
    /// What the program asks of MPI.
    Program,
}

pub struct Page {
    pub severity: Severity,
    pub owner: Owner,
    pub affects: &'static [Class],
    /// A few words.
    pub brief: &'static str,
    /// The usual fix; a finding may have a more exact one.
    pub fix: &'static str,
}

const ALL: &[Class] = &[P2p, Datatype, Coll, Reduce, Ireduce, Rma, Accumulate, Io];
const SENDS: &[Class] = &[P2p, Datatype, Coll, Rma];
const NEED_CUDA_SUPPORT: &[Class] = &[P2p, Datatype, Coll, Reduce, Rma, Io];
const NONE: &[Class] = &[];

macro_rules! catalogue {
    ($($code:ident, $severity:ident, $owner:ident, $affects:expr, $brief:literal, $explanation:literal, $fix:literal;)*) => {
        /// A finding's stable name. Within a severity, the order here is the order of weight.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumIter, EnumString, IntoStaticStr, Serialize, Deserialize)]
        #[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
        #[serde(rename_all = "kebab-case")]
        pub enum Code {
            $($code),*
        }

        impl Code {
            pub fn page(self) -> Page {
                match self {
                    $(Self::$code => Page { severity: Severity::$severity, owner: Owner::$owner, affects: $affects, brief: $brief, fix: $fix }),*
                }
            }

            /// Apart from the page, so that the plugin does not carry it.
            pub fn explanation(self) -> &'static str {
                match self {
                    $(Self::$code => $explanation),*
                }
            }
        }
    };
}

impl Code {
    /// Whether it can be the reason why no PML could be selected.
    pub fn is_about_pml_selection(self) -> bool {
        use Code::*;
        matches!(
            self,
            UcxNoThreadMultiple
                | UcxNotBuilt
                | UcxLoadFailed
                | UcxVersionRefused
                | UcxInitFailed
                | UcxNoListedTransport
                | UcxNoListedDevice
                | UcxWorkerFailed
                | UcxOutbid
                | UcxExcluded
                | NoPml
                | UcxTlsExcludesCuda
        )
    }
}

catalogue! {
    UcxNoThreadMultiple, Warning, Build, NONE, "UCX was built without thread support",
    "pml/ucx declines when the program asks for MPI_THREAD_MULTIPLE and UCX was built without --enable-mt. Open MPI then falls back to another PML without a word or, with pml=ucx, aborts and blames missing libraries. mpi4py asks for that level by default.",
    "Use a UCX built with --enable-mt, or ask for MPI_THREAD_SERIALIZED (mpi4py: MPI4PY_RC_THREAD_LEVEL=serialized).";

    UcxNotBuilt, Note, Build, NONE, "not built",
    "This Open MPI was configured without UCX, or pml/ucx is in a package that is not installed. Device buffers can work without it, but InfiniBand and GPUDirect RDMA need it.",
    "If the network needs UCX, use an Open MPI configured with --with-ucx.";

    UcxLoadFailed, Note, Build, NONE, "did not load",
    "mca_pml_ucx.so is installed, but the loader refuses it. Most often libucp.so.0 is not on the library path.",
    "Install UCX, or put its libraries on LD_LIBRARY_PATH.";

    UcxVersionRefused, Note, Build, NONE, "Open MPI refuses UCX 1.8",
    "Open MPI will not run on UCX 1.8, which can corrupt data.",
    "Use UCX 1.9 or later.";

    UcxInitFailed, Note, Configuration, NONE, "UCX did not start",
    "pml/ucx loaded, but UCX could not parse a UCX_* setting, or found no usable transport or device.",
    "Correct the UCX_* settings; UCX_LOG_LEVEL=info shows which.";

    UcxNoListedTransport, Note, Configuration, NONE, "no transport is on the pml_ucx_tls list",
    "pml/ucx declines unless UCX has a transport that pml_ucx_tls lists: by default InfiniBand, cuda_ipc or rocm_ipc. Naming pml=ucx does not skip this test.",
    "To use pml/ucx, let it accept any transport and device.";

    UcxNoListedDevice, Note, Configuration, NONE, "no device is on the pml_ucx_devices list",
    "Without a device whose driver pml_ucx_devices lists (by default Mellanox's), pml/ucx bids 19 against ob1's 20, whatever pml_ucx_priority says.",
    "To use pml/ucx, let it accept any transport and device.";

    UcxWorkerFailed, Note, Node, NONE, "UCX could not create a worker",
    "UCX made a context, but could not open its transports or publish their addresses. A low limit on locked memory is a common cause.",
    "Check ulimit -l; UCX_LOG_LEVEL=info shows the cause.";

    UcxOutbid, Note, Configuration, NONE, "outbid",
    "pml/ucx was able to run, but another PML bid at least as high.",
    "To use pml/ucx, raise pml_ucx_priority.";

    UcxExcluded, Note, Configuration, NONE, "excluded by the pml parameter",
    "The pml parameter excludes ucx, or names another PML first. Debian's and conda-forge's Open MPI 4 do so in their parameter files.",
    "None is needed. To see whether UCX would do better: ompi-cuda-info --mca pml '^cm' --mca pml_ucx_tls any --mca pml_ucx_devices any.";

    NoPml, Error, Configuration, ALL, "no PML can run",
    "Every PML that the pml parameter allows is missing or has declined, so MPI_Init aborts.",
    "Mend the cause, or let the pml parameter allow another PML.";

    OtherVendorGpu, Error, Node, ALL, "the GPU is not NVIDIA's",
    "This node has an AMD GPU and no NVIDIA GPU. We judge CUDA only, so this says nothing about whether ROCm buffers work.",
    "For ROCm buffers, ask MPIX_Query_rocm_support() or ucx_info -d.";

    NoDriver, Error, Node, ALL, "no CUDA driver",
    "libcuda.so.1 is missing or damaged, or the one found is the toolkit's link-time stub. The real library comes with the NVIDIA driver, not with the CUDA toolkit. On a node without a GPU this is as it should be.",
    "Run on a node with the NVIDIA driver; start a container with GPU support (--gpus, --nv).";

    KernelModuleNotLoaded, Error, Node, ALL, "the nvidia kernel module is not loaded",
    "There is an NVIDIA GPU on the PCI bus, but no kernel module drives it. This often follows a kernel update.",
    "Ask the administrator to install the driver for this kernel and to run modprobe nvidia.";

    NoDevice, Error, Node, ALL, "no GPU is visible",
    "The node has no NVIDIA GPU, the scheduler has not given this job one, or CUDA_VISIBLE_DEVICES hides them all.",
    "Run on a node with a GPU, and ask the scheduler for it.";

    DriverInitFailed, Error, Node, ALL, "the driver does not start",
    "cuInit fails. After a driver update without a reboot, or with a container's own libcuda, the library and the kernel module differ in version.",
    "Run nvidia-smi for the cause. Use the libcuda that matches the kernel module, or reboot the node.";

    DriverTooOld, Error, Build, NEED_CUDA_SUPPORT, "the driver lacks a function",
    "Open MPI was built against a newer CUDA than this driver provides.",
    "Update the NVIDIA driver, or use an Open MPI built for an older CUDA.";

    DriverLoadFailed, Error, Node, NEED_CUDA_SUPPORT, "libcuda did not load",
    "The loader finds libcuda.so.1, but Open MPI's attempt to load it failed: the file is damaged, or a library that it needs is missing.",
    "Reinstall the NVIDIA driver; ompi-cuda-info shows the loader's message.";

    OmpiBuiltWithoutCuda, Error, Build, NEED_CUDA_SUPPORT, "Open MPI was built without CUDA",
    "Open MPI itself cannot tell device memory from host memory, so datatypes, most collectives and all reductions crash. Contiguous sends can still work through a UCX that has CUDA. No setting helps: opal_cuda_support=1 makes such a build abort.",
    "Use an Open MPI configured with --with-cuda.";

    OmpiCudaDisabled, Error, Configuration, NEED_CUDA_SUPPORT, "CUDA support is switched off",
    "opal_cuda_support is false. conda-forge's packages set that in their parameter file.",
    "Switch CUDA support on.";

    AcceleratorExcluded, Error, Configuration, NEED_CUDA_SUPPORT, "accelerator/cuda is excluded",
    "From Open MPI 5 on, all of its own CUDA support goes through the cuda component of the accelerator framework, and the accelerator parameter leaves that out.",
    "Let accelerator/cuda run.";

    AcceleratorMissing, Error, Build, NEED_CUDA_SUPPORT, "accelerator/cuda is not installed",
    "Open MPI was built with CUDA, but mca_accelerator_cuda.so is on no component path. Some packagers ship it apart, and configure leaves it out when it finds no libcuda.",
    "Install Open MPI's CUDA components, or rebuild it with --with-cuda-libdir.";

    AcceleratorLoadFailed, Error, Build, NEED_CUDA_SUPPORT, "accelerator/cuda did not load",
    "mca_accelerator_cuda.so is installed and there is a driver, but the loader refuses the component.",
    "Mend what the loader complains of; ompi-cuda-info shows its message.";

    NoCudaBtl, Error, Configuration, NEED_CUDA_SUPPORT, "no transport switches CUDA on",
    "In Open MPI 4, CUDA support starts only if btl/smcuda, btl/tcp, btl/openib or a CUDA-aware pml/ucx starts it. With btl=self,vader none does, although opal_cuda_support reads true.",
    "Let btl/smcuda run.";

    SmcudaIncomplete, Error, Configuration, SENDS, "btl/smcuda lacks a component that it needs",
    "btl/smcuda moves device buffers by CUDA IPC, through the rcache components gpusm and rgpusm. It starts even when one of them is excluded or does not load. Without rgpusm it crashes on device buffers; without gpusm it reaches no other rank.",
    "Let rcache/gpusm and rcache/rgpusm run, or switch CUDA IPC off.";

    CudaIpcUnavailable, Warning, Configuration, SENDS, "CUDA IPC does not work between the ranks of a host",
    "One rank could not open the CUDA IPC handle of another's buffer. This happens when a rank cannot see its neighbour's GPU, as under Slurm's --gpus-per-task and --gpu-bind, and between containers. btl/smcuda tries all the same, prints an error that Open MPI calls unrecoverable, and then attempts a copy through the host. UCX notices, and goes through the host. Only ompi-cuda-info tests this, and it sees the job's binding only when the job's own launcher starts it.",
    "Let every rank see all of the job's GPUs on its host (in Slurm, --gpu-bind=none), or switch CUDA IPC off.";

    UcxBuiltWithoutCuda, Error, Build, SENDS, "UCX has no CUDA module",
    "pml/ucx won, and the UCX that was loaded has no libuct_cuda, so it takes every pointer for host memory. This is often the system's UCX, found ahead of the intended one.",
    "Put a UCX built with --with-cuda first on LD_LIBRARY_PATH, or use pml/ob1.";

    UcxCudaModuleNotLoaded, Error, Build, SENDS, "UCX's CUDA module did not load",
    "libuct_cuda is installed, but a library that it needs is missing (often libnvidia-ml.so.1 or libcudart), or the driver is too old for it. UCX goes on without it and says nothing.",
    "Provide what the module needs (ompi-cuda-info shows the loader's message), or use pml/ob1.";

    UcxModulesExcludeCuda, Error, Configuration, SENDS, "UCX_MODULES leaves out cuda",
    "UCX_MODULES keeps UCX from loading its CUDA modules.",
    "Let UCX load its cuda modules.";

    UcxTlsExcludesCuda, Error, Configuration, SENDS, "UCX_TLS leaves out cuda_copy",
    "UCX recognises device memory only through the cuda_copy transport; cuda_ipc or gdr_copy alone is not enough. Lists such as rc,sm,self, copied from CPU jobs, leave it out. UCX_ACC_DEVICES has the same effect when it leaves out the device cuda.",
    "Let UCX use its CUDA transports.";

    UcxNoCudaDevice, Error, Build, SENDS, "UCX found no CUDA device",
    "UCX's CUDA module loaded and nothing filters it out, yet it offers no transport. The CUDA runtime that UCX was built with may be newer than the driver.",
    "Run ucx_info -d with UCX_LOG_LEVEL=debug for the cause, or use pml/ob1.";

    UcxMemtypeCacheEmpty, Error, Build, SENDS, "UCX's memory-type cache is never filled",
    "UCX looks pointers up in a cache that hooks in libucm_cuda fill. When that module does not load, usually for want of libcudart, the cache stays empty and calls every pointer host memory, although UCX reports CUDA support.",
    "Switch the cache off, or put libcudart on LD_LIBRARY_PATH.";

    OfiNoDeviceSupport, Error, Build, SENDS, "mtl/ofi cannot send device memory",
    "Open MPI 4's mtl/ofi neither declares device buffers to libfabric nor copies them to the host. This is the usual path on AWS EFA.",
    "Use Open MPI 5 built with CUDA; pml/ob1 of a CUDA build works too, but not over EFA.";

    OfiBuiltWithoutCuda, Error, Build, SENDS, "libfabric offers FI_HMEM but has no CUDA support",
    "Some providers, among them shm, verbs, cxi and lnx, offer FI_HMEM even when libfabric was built without CUDA. Open MPI then stops copying device data through the host, and hands over pointers that libfabric cannot read. The same happens when FI_HMEM leaves out cuda, or libfabric cannot load libcudart.so.",
    "Make Open MPI copy through the host, or use a libfabric built with CUDA.";

    Psm2CudaOff, Error, Configuration, SENDS, "PSM2's CUDA support is off",
    "mtl/psm2 hands device pointers to libpsm2, which looks at them only when PSM2_CUDA is 1.",
    "Use the CUDA build of libpsm2, and set PSM2_CUDA=1.";

    CollCudaExcluded, Error, Configuration, &[Reduce], "coll/cuda is excluded",
    "Open MPI reduces on the CPU. coll/cuda (coll/accelerator in 6) first copies the buffers to the host, and the coll parameter leaves it out.",
    "Let it run.";

    CollCudaOutranked, Error, Configuration, &[Reduce], "coll/cuda is outranked",
    "coll/cuda copies a reduction's buffers to the host only if its priority is above that of every component that reduces on the CPU.",
    "Give it the highest priority.";

    CollCudaMissing, Error, Build, &[Reduce], "coll/cuda is not there",
    "Open MPI was built with CUDA, but the component that copies reductions to the host is not installed or did not load.",
    "Reinstall Open MPI with its CUDA components.";

    UccWithoutCuda, Error, Build, &[Coll, Reduce, Ireduce], "UCC runs the collectives but has no CUDA support",
    "coll/ucc outranks Open MPI's own components, and UCC's memory component for CUDA, libucc_mc_cuda, is not installed or did not load. UCC then takes every pointer for host memory.",
    "Leave coll/ucc out, or use a UCC built with CUDA.";

    UnsupportedOpenMpi, Warning, Build, ALL, "this Open MPI is not one that we know",
    "The library is not Open MPI 4.0, 4.1, 5.0 or 6, or its internals differ from those releases. The plugin also gives this answer after a fault of its own, which hook_cuda_aware_verbose=1 shows.",
    "Try the transfers with ompi-cuda-info verify, or update ompi-cuda-aware.";

    MpiNotStarted, Warning, Program, ALL, "MPI has not started",
    "The answer depends on what MPI_Init selects, and it was asked for before that.",
    "Ask again after MPI_Init.";

    GpuUndetermined, Warning, Node, ALL, "cannot tell whether there is a GPU",
    "The plugin never initialises CUDA, and here nothing else shows whether it would start: the device files do not exist yet, CUDA_VISIBLE_DEVICES names a UUID that the kernel module does not list, or libcuda and the kernel module differ in a way that only some GPUs allow.",
    "Initialise CUDA before MPI_Init, or run ompi-cuda-info.";

    CudaBtlClosed, Warning, Configuration, NEED_CUDA_SUPPORT, "the transport that started CUDA has closed",
    "In Open MPI 4, a transport that starts CUDA and then declines to run unloads libcuda, while Open MPI keeps pointers into it. That is harmless only if the program has loaded the library itself.",
    "Initialise CUDA before MPI_Init, or let btl/tcp run.";

    PmlUnknown, Warning, Build, SENDS, "the PML cannot be judged",
    "The winning PML is not ob1, ucx or cm, or its state could not be read.",
    "Try the transfers with ompi-cuda-info verify.";

    BtlIgnoresDeviceMemory, Warning, Configuration, SENDS, "a BTL does not check for device memory",
    "From Open MPI 5 on, each BTL must look out for device memory itself. btl/uct, btl/portals4 and btl/ugni do not, and may read a small buffer in place.",
    "Use another BTL, or pml/ucx.";

    UnsafeBtlSetting, Warning, Configuration, SENDS, "a BTL setting is not safe with device buffers",
    "With btl_tcp_progress_thread, data is unpacked on a thread that has no CUDA context, and the copy to the device may abort the job. When btl/smcuda has the same exclusivity as another BTL that can read a peer's memory, ob1 may hand a CUDA IPC transfer to that one, and a send from the device to the host hangs.",
    "Take the setting back to its default.";

    MtlUndetermined, Warning, Build, SENDS, "the network library may handle device memory by itself",
    "pml/cm passes contiguous device pointers on unchanged. PSM2, PSM3 and some libfabric providers recognise them if they were built with CUDA, which Open MPI cannot see.",
    "Try the transfers with ompi-cuda-info verify.";

    UcxMemtypeCacheUnproven, Warning, Configuration, SENDS, "UCX's memory-type cache may be incomplete",
    "UCX before 1.12 misses allocations made through a statically linked CUDA runtime. With a later UCX, UCX_MEM_CUDA_HOOK_MODE leaves out bistro, or the hooks that fill the cache have not been loaded yet and may fail to.",
    "Switch the cache off.";

    UcxMemtypeCopyOff, Warning, Configuration, SENDS, "UCX may not copy device data",
    "With UCX_MEMTYPE_COPY_ENABLE=n, UCX uses only protocols that reach device memory directly. Where the network has none for a message, the send fails. A UCX_PROTOS that leaves out the copying protocols can do the same.",
    "Let UCX copy.";

    CollOffloaded, Warning, Configuration, &[Coll, Reduce, Ireduce], "an external library runs the collectives",
    "hcoll, UCC or a like component outranks Open MPI's own. Whether it handles device memory depends on how it was built; above coll/cuda it also bypasses the copy to the host.",
    "Try it with ompi-cuda-info verify, or leave that component out.";

    NoContextAtInit, Warning, Program, NONE, "no CUDA context in MPI_Init",
    "From Open MPI 5 on, btl/smcuda starts only if a CUDA context is current in MPI_Init. Without it, transfers between GPUs of one node go through host memory, which can be a hundred times slower.",
    "Call cudaSetDevice and cudaFree(0) before MPI_Init, or use pml/ucx.";

    RanksDisagree, Warning, Configuration, NONE, "the ranks differ in what they can do with device memory",
    "Under pml/ucx, a large message from device memory hangs when the receiver's UCX does not know CUDA memory, even if the receive buffer is in host memory. Under pml/ob1 it arrives.",
    "Use pml/ob1 for a job that mixes ranks with and without a GPU.";

    PluginNotLoaded, Warning, Configuration, NONE, "a parameter of the plugin has no effect",
    "mpi_require_cuda_support, mpi_display_cuda_support, mpi_cuda_fallback and the like belong to the plugin. Where it is not installed, or jobs do not load it, Open MPI ignores them without a word. Only ompi-cuda-info reports this.",
    "Install the plugin: ompi-cuda-info install.";

    FallbackUnavailable, Warning, Build, NONE, "the fallback was asked for, but is not in place",
    "The fallback relies on private layouts of Open MPI 4.0, 4.1 and 5.0, and confirms each before it wraps anything. It is a second library, which must lie beside the plugin and come from the same build. Without it, device buffers fare as they do with mpi_cuda_fallback=off.",
    "Correct a misspelt value. If its library is missing or of another build, install again with ompi-cuda-info install. Otherwise use an Open MPI that has CUDA support.";

    StagedThroughHost, Warning, Configuration, NONE, "device data is copied through the host",
    "Transfers are correct, but take a detour through host memory in place of CUDA IPC or GPUDirect RDMA.",
    "For a direct path between hosts, use pml/ucx on a network with GPUDirect RDMA.";

    MemoryKindUnsupported, Note, Program, NONE, "memory from a pool or from cuMemMap has a problem",
    "CUDA.jl and Kokkos allocate from memory pools, and PyTorch's expandable segments use cuMemMap (VMM). Such memory belongs to no context, and legacy CUDA IPC refuses it, so btl/smcuda copies it through the host. Open MPI looks out for it from 4.1.7 and 5.0.6 on, if it was built against CUDA 12.2 or later; 5.0.6 and later crash on it otherwise. UCX's memory-type cache can miss pool memory before 1.14, and VMM before 1.18.",
    "The framework can also be made to use cudaMalloc: JULIA_CUDA_MEMORY_POOL=none, PYTORCH_CUDA_ALLOC_CONF=expandable_segments:False, or Kokkos built with -DKokkos_ENABLE_IMPL_CUDA_MALLOC_ASYNC=OFF.";

    IreduceUnsupported, Note, Program, &[Ireduce], "non-blocking reductions crash",
    "coll/libnbc does its arithmetic on the CPU, and nothing copies the buffers to the host for it.",
    "Use the blocking reduction, or reduce a copy on the host.";

    IreduceUndetermined, Note, Program, &[Ireduce], "non-blocking reductions are in doubt",
    "hcoll or UCC may take these calls from coll/libnbc, and may handle device memory.",
    "Try them with ompi-cuda-info verify.";

    RmaUnsupported, Note, Configuration, &[Rma], "device windows fail",
    "Put and Get on device memory need osc/ucx over a UCX with CUDA, or Open MPI 4's osc/pt2pt below MPI_THREAD_MULTIPLE.",
    "Keep both the windows and the origin buffers in host memory, or use osc/ucx with a CUDA-aware UCX.";

    RmaUndetermined, Note, Configuration, &[Rma, Accumulate], "device windows are in doubt",
    "The one-sided component is chosen for each window. osc/ucx makes its own UCX context only then, and without pml/ucx there is none to look at during start-up. Before UCX 1.16, or with UCX_PROTO_ENABLE=n, Put and Get also need a network with GPUDirect RDMA.",
    "Try it with ompi-cuda-info verify.";

    AccumulateUnsupported, Note, Program, &[Accumulate], "Accumulate crashes on a device window",
    "The one-sided components do their arithmetic on the CPU.",
    "Accumulate from host memory into a window in host memory.";

    IoUnsupported, Note, Configuration, &[Io], "MPI-IO fails on device memory",
    "Only io/ompio copies device buffers through the host.",
    "Read and write a copy on the host.";

    IoUndetermined, Note, Program, &[Io], "MPI-IO is in doubt",
    "io/ompio copies independent reads and writes through the host. Collective ones go to an fcoll component, and some file systems to ROMIO; both are chosen for each file.",
    "Use independent calls, or a copy on the host.";

    GapReduceScatter, Note, Program, NONE, "some forms of reduce-scatter give wrong data or crash",
    "coll/cuda copies too little of the input of MPI_Reduce_scatter_block when the datatype has padding at its end, as MPI_DOUBLE_INT and resized types do, and before Open MPI 6 also when the call is in place. Before 6 it does not cover MPI_Reduce_scatter at all, which then works only with some algorithms.",
    "Use MPI_Allreduce, or MPI_Reduce followed by MPI_Scatter.";

    GapReduceLowerBound, Note, Program, NONE, "a reduction on a datatype with a lower bound gives wrong data",
    "coll/cuda copies a reduction's buffers to the host from offset 0, whatever the datatype's lower bound. The call succeeds, and the result is wrong.",
    "Use a datatype whose data starts at offset 0, and add the offset to the buffer's address.";

    GapMatchedReceive, Note, Program, NONE, "a matched receive delivers nothing",
    "Where mtl/ofi copies device data through the host, MPI_Mrecv and MPI_Imrecv receive into the host copy and never copy it to the device.",
    "Use MPI_Probe and MPI_Recv.";

    GapBottom, Note, Program, NONE, "MPI_BOTTOM with device addresses crashes",
    "Open MPI tells device memory from host memory by the buffer argument alone, not by the addresses in the datatype. Most calls then crash, but the blocking MPI-IO calls of Open MPI 4 move nothing and report success.",
    "Pass the address of a device allocation, and make the datatype's displacements relative to it.";

    GapPack, Note, Program, NONE, "some forms of packing crash",
    "MPI_Pack and MPI_Unpack look only at the unpacked buffer to tell device memory from host memory, and so does a collective that copies a rank's own block to or from MPI_PACKED. MPI_Pack_external converts on the CPU, and the buffer of MPI_Buffer_attach is managed there.",
    "Keep packed buffers and attached buffers in host memory, and use MPI_Pack_external only on host memory.";

    GapHostToOwnDevice, Note, Program, NONE, "a send from host to device memory crashes within a rank, or over XPMEM",
    "From Open MPI 5.0 on, ob1 copies on the CPU when a rank sends a host buffer of more than about 1 kB to a device buffer of its own. MPI_Alltoallv and its kin send a rank's own block in that way. MPI_Sendrecv_replace and MPI_Bsend to oneself do too, because they send from a copy on the host. Where btl/sm uses XPMEM, a send to another rank of the host is copied on the CPU too.",
    "Use cudaMemcpy within a rank, and keep both buffers of a collective in the same kind of memory.";

    GapBsend, Note, Program, NONE, "a buffered send or MPI_Sendrecv_replace fails",
    "Both calls first have Open MPI copy the message, which needs its own CUDA support even under UCX. In 5.0.0 and 5.0.1, ob1 also aborts on a small buffered send, because the accelerator refuses to copy zero bytes. And under ob1, a request of MPI_Bsend_init may send its first data again at each start.",
    "Use MPI_Isend, or MPI_Sendrecv with two buffers.";

    GapReduceLocal, Note, Program, NONE, "MPI_Reduce_local crashes",
    "coll/cuda covers MPI_Reduce_local only from Open MPI 4.1.7 and 5.0.6 on.",
    "Call it on host memory, or update Open MPI.";

    GapIntercommReduce, Note, Program, NONE, "MPI_Reduce on an inter-communicator crashes",
    "coll/cuda does not copy the result buffer of the rank that passes MPI_ROOT, so the PML must receive into device memory, which it cannot do in this job.",
    "Make sends work on device memory, or receive the result in host memory.";

    GapWindows, Note, Program, NONE, "some one-sided calls crash or hang",
    "Each rank chooses a window's one-sided component by itself. osc/rdma declines device memory in MPI_Win_create, but takes a host window, an empty one and a dynamic one, and then treats every buffer as host memory. Ranks that choose differently hang.",
    "Give every rank's MPI_Win_create device memory, or keep osc/rdma out with osc=^rdma.";
}

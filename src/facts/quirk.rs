//! The ways in which releases of Open MPI differ. Nothing else compares Open MPI's version.

use crate::version::Version;
use std::ops::Range;

/// Something that only some releases do. Each names the upstream file that shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    /// CUDA support goes through the accelerator framework, and each BTL, MTL and osc component
    /// must look out for device memory itself (`opal/mca/accelerator/accelerator.h`, 5.0.10).
    AcceleratorFramework,
    /// accelerator/cuda finds a buffer's device by pushing and popping its context. If it was built
    /// without support for pools, it does so for memory that has none, and so pops the program's
    /// (`accelerator_cuda.c`, 5.0.6).
    AcceleratorPushesContextOfBuffer,
    /// accelerator/cuda returns an error for a copy of zero bytes (`accelerator_cuda.c`, 5.0.1).
    AcceleratorRefusesEmptyCopy,
    /// coll/cuda is named coll/accelerator, and also stages `MPI_Reduce_scatter` and the whole
    /// input of an in-place `MPI_Reduce_scatter_block` (`coll_accelerator_module.c`, 6.0).
    CollAccelerator,
    /// coll/cuda also stages `MPI_Reduce_local` (`coll_cuda_module.c`, 4.1.7 and 5.0.6).
    CollCudaStagesReduceLocal,
    /// btl/smcuda prints an error for each buffer that CUDA IPC refuses, before the data goes through
    /// the host (`common_cuda.c`, 4.1.6).
    ComplainsOfRefusedIpc,
    /// `MPI_Init` hangs after the modex if btl/smcuda starts on only some ranks of a host
    /// (`btl_smcuda.c`, 5.0.10).
    HangsWhenOnlySomeRanksHaveGpu,
    /// A job can promise through `mpi_memory_alloc_kinds` to use no device memory
    /// (`ompi/info/info_memkind.c`, 6.0).
    MemoryAllocKinds,
    /// `mpirun` hands the user's parameter file to the ranks as environment (PRRTE's
    /// `schizo_ompi.c`, as shipped with 5.0.10).
    MpirunExportsUserFile,
    /// There is an osc/pt2pt, which does one-sided calls as messages (`ompi/mca/osc/pt2pt`, 4.1.6).
    OscPt2pt,
    /// osc/ucx bids under `MPI_THREAD_MULTIPLE` on a UCX without thread support, and then fails
    /// to make the window (`osc_ucx_component.c`, 4.1.6).
    OscUcxBidsWithoutThreadSupport,
    /// PMIx is reached through the table `opal_pmix` (`opal/mca/pmix/pmix.h`, 4.1.6).
    PmixFunctionTable,
    /// pml/ucx starts Open MPI's CUDA support when UCX knows CUDA memory (`pml_ucx.c`, 4.1.6).
    PmlUcxStartsCudaSupport,
    /// btl/smcuda declines unless a CUDA context is current in `MPI_Init`
    /// (`btl_smcuda_accelerator.c`, 5.0.10).
    SmcudaNeedsContextAtInit,
    /// `MPI_Unpack` returns success when the convertor has failed (`ompi/mpi/c/unpack.c`, 5.0.10).
    UnpackDropsErrors,
}

const V4: Version = Version(4, 0, 0);
const V5: Version = Version(5, 0, 0);
const V6: Version = Version(6, 0, 0);
const LATEST: Version = Version(u32::MAX, 0, 0);

impl Quirk {
    pub fn is_in(self, version: Version) -> bool {
        let within = |releases: Range<Version>| releases.contains(&version);
        match self {
            Self::AcceleratorFramework
            | Self::HangsWhenOnlySomeRanksHaveGpu
            | Self::MpirunExportsUserFile => within(V5..LATEST),
            Self::AcceleratorPushesContextOfBuffer => within(Version(5, 0, 6)..LATEST),
            Self::ComplainsOfRefusedIpc => within(V4..V5),
            Self::AcceleratorRefusesEmptyCopy => within(V5..Version(5, 0, 2)),
            Self::CollAccelerator | Self::MemoryAllocKinds => within(V6..LATEST),
            Self::CollCudaStagesReduceLocal => {
                within(Version(4, 1, 7)..V5) || within(Version(5, 0, 6)..LATEST)
            }
            Self::OscPt2pt | Self::OscUcxBidsWithoutThreadSupport | Self::PmixFunctionTable => {
                within(V4..V5)
            }
            Self::PmlUcxStartsCudaSupport => {
                within(Version(4, 0, 5)..Version(4, 1, 0)) || within(Version(4, 1, 1)..V5)
            }
            Self::SmcudaNeedsContextAtInit | Self::UnpackDropsErrors => within(V5..V6),
        }
    }
}

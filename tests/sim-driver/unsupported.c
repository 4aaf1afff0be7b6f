/* Calls that Open MPI, UCX and UCC import but do without: one missing symbol would keep a whole
 * module from loading. */
#include "driver.h"

#define REFUSE(name, result)  \
    API name(void)            \
    {                         \
        REQUIRE(need_init()); \
        return result;        \
    }

/* Callers tell ordinary memory from virtual memory management by this failure. */
REFUSE(cuMemRetainAllocationHandle, INVALID_VALUE)

REFUSE(cuFlushGPUDirectRDMAWrites, NOT_SUPPORTED)
REFUSE(cuMemAddressFree, NOT_SUPPORTED)
REFUSE(cuMemAddressReserve, NOT_SUPPORTED)
REFUSE(cuMemAllocManaged, NOT_SUPPORTED)
REFUSE(cuMemCreate, NOT_SUPPORTED)
REFUSE(cuMemExportToShareableHandle, NOT_SUPPORTED)
REFUSE(cuMemGetAccess, NOT_SUPPORTED)
REFUSE(cuMemGetAllocationGranularity, NOT_SUPPORTED)
REFUSE(cuMemGetAllocationPropertiesFromHandle, NOT_SUPPORTED)
REFUSE(cuMemGetHandleForAddressRange, NOT_SUPPORTED)
REFUSE(cuMemHostGetDevicePointer_v2, NOT_SUPPORTED)
REFUSE(cuMemImportFromShareableHandle, NOT_SUPPORTED)
REFUSE(cuMemMap, NOT_SUPPORTED)
REFUSE(cuMemPoolDestroy, NOT_SUPPORTED)
REFUSE(cuMemPoolExportPointer, NOT_SUPPORTED)
REFUSE(cuMemPoolExportToShareableHandle, NOT_SUPPORTED)
REFUSE(cuMemPoolGetAccess, NOT_SUPPORTED)
REFUSE(cuMemPoolImportFromShareableHandle, NOT_SUPPORTED)
REFUSE(cuMemPoolImportPointer, NOT_SUPPORTED)
REFUSE(cuMemPoolSetAccess, NOT_SUPPORTED)
REFUSE(cuMemRangeGetAttribute, NOT_SUPPORTED)
REFUSE(cuMemRelease, NOT_SUPPORTED)
REFUSE(cuMemSetAccess, NOT_SUPPORTED)
REFUSE(cuMemUnmap, NOT_SUPPORTED)

/* Calls that Open MPI, UCX and UCC import but do without: one missing symbol would keep a whole
 * module from loading. */
#include "driver.h"

#define REFUSE(name)          \
    API name(void)            \
    {                         \
        ENTER(OTHER);         \
        REQUIRE(need_init()); \
        return NOT_SUPPORTED; \
    }

REFUSE(cuFlushGPUDirectRDMAWrites)
REFUSE(cuMemExportToShareableHandle)
REFUSE(cuMemGetHandleForAddressRange)
REFUSE(cuMemImportFromShareableHandle)
REFUSE(cuMemPoolDestroy)
REFUSE(cuMemPoolExportPointer)
REFUSE(cuMemPoolExportToShareableHandle)
REFUSE(cuMemPoolImportFromShareableHandle)
REFUSE(cuMemPoolImportPointer)
REFUSE(cuMemPoolSetAccess)
REFUSE(cuMemRangeGetAttribute)

/* Preloaded, this lets mtl/ofi run over libfabric's shm provider, which it otherwise refuses for
 * reaching only one host. Like verbs and cxi, shm offers FI_HMEM whether or not libfabric has CUDA
 * support, and it needs no network adapter. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

#define FI_REMOTE_COMM (UINT64_C(1) << 52)
#define FI_PARAM_BOOL 2

/* The start of libfabric's struct. */
struct fi_info {
    struct fi_info *next;
    uint64_t caps;
};

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
               struct fi_info *hints, struct fi_info **found)
{
    void *libfabric = dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(fi_getinfo) *original = dlsym(libfabric, "fi_getinfo");
    if (hints != NULL) {
        hints->caps &= ~FI_REMOTE_COMM;
    }
    int status = original(version, node, service, flags, hints, found);

    /* Leaves the traces that a CUDA build leaves as it starts. It moves no device data. */
    const char *runtime = getenv("PRETEND_CUDA_BUILD_WITH_RUNTIME");
    if (runtime != NULL) {
        int (*define)(const void *, const char *, int, const char *, ...) =
            dlsym(libfabric, "fi_param_define");
        define(NULL, "hmem_cuda_use_gdrcopy", FI_PARAM_BOOL, "Pretended");
        dlopen(runtime, RTLD_NOW);
    }
    return status;
}

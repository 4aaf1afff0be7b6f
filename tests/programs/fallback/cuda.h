/* The part of the CUDA driver API that the tests use. It is loaded with dlopen, so the programs
 * build without the toolkit and run on the real driver as on the simulated one. */
#ifndef TESTS_CUDA_H
#define TESTS_CUDA_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

enum { CU_HOST = 1, CU_DEVICE = 2, CU_UNIFIED = 4 };

struct cu_location {
    int type, id;
};

struct cu_properties {
    int type, requested_handle_types;
    struct cu_location location;
    void *windows_metadata;
    unsigned char flags[8];
};

struct cu_access {
    struct cu_location location;
    int flags;
};

struct cu_ipc_handle {
    char opaque[64];
};

struct cu_copy_2d {
    struct {
        size_t x, y;
        int side;
        void *host, *device, *array;
        size_t pitch;
    } from, to;
    size_t width, height;
};

struct cu_copy_3d {
    struct {
        size_t x, y, z, level_of_detail;
        int side;
        void *host, *device, *array, *reserved;
        size_t pitch, height;
    } from, to;
    size_t width, height, depth;
};

#define CUDA_FUNCTIONS(X)                                                     \
    X(cuInit, unsigned)                                                       \
    X(cuDeviceGetCount, int *)                                                \
    X(cuDeviceGetAttribute, int *, int, int)                                  \
    X(cuDevicePrimaryCtxRetain, void **, int)                                 \
    X(cuDevicePrimaryCtxRelease_v2, int)                                      \
    X(cuDevicePrimaryCtxReset_v2, int)                                        \
    X(cuCtxCreate_v2, void **, unsigned, int)                                 \
    X(cuCtxDestroy_v2, void *)                                                \
    X(cuCtxGetCurrent, void **)                                               \
    X(cuCtxSetCurrent, void *)                                                \
    X(cuCtxPushCurrent_v2, void *)                                            \
    X(cuCtxPopCurrent_v2, void **)                                            \
    X(cuCtxSynchronize, void)                                                 \
    X(cuStreamCreate, void **, unsigned)                                      \
    X(cuStreamQuery, void *)                                                  \
    X(cuStreamSynchronize, void *)                                            \
    X(cuStreamWaitEvent, void *, void *, unsigned)                            \
    X(cuLaunchHostFunc, void *, void (*)(void *), void *)                     \
    X(cuEventCreate, void **, unsigned)                                       \
    X(cuEventRecord, void *, void *)                                          \
    X(cuEventSynchronize, void *)                                             \
    X(cuMemAlloc_v2, char **, size_t)                                         \
    X(cuMemFree_v2, void *)                                                   \
    X(cuMemAllocManaged, char **, size_t, unsigned)                           \
    X(cuMemAllocAsync, char **, size_t, void *)                               \
    X(cuMemFreeAsync, void *, void *)                                         \
    X(cuMemPoolGetAccess, int *, void *, const struct cu_location *)          \
    X(cuMemHostAlloc, char **, size_t, unsigned)                              \
    X(cuMemFreeHost, void *)                                                  \
    X(cuMemHostRegister_v2, void *, size_t, unsigned)                         \
    X(cuMemHostUnregister, void *)                                            \
    X(cuMemGetAllocationGranularity, size_t *, const struct cu_properties *, int) \
    X(cuMemAddressReserve, char **, size_t, size_t, void *, size_t)           \
    X(cuMemAddressFree, void *, size_t)                                       \
    X(cuMemCreate, void **, size_t, const struct cu_properties *, size_t)     \
    X(cuMemRelease, void *)                                                   \
    X(cuMemMap, void *, size_t, size_t, void *, size_t)                       \
    X(cuMemUnmap, void *, size_t)                                             \
    X(cuMemSetAccess, void *, size_t, const struct cu_access *, size_t)       \
    X(cuMemRetainAllocationHandle, void **, void *)                           \
    X(cuPointerGetAttribute, void *, int, const void *)                       \
    X(cuIpcGetMemHandle, struct cu_ipc_handle *, void *)                      \
    X(cuIpcOpenMemHandle_v2, char **, struct cu_ipc_handle, unsigned)         \
    X(cuMemcpy, void *, const void *, size_t)                                 \
    X(cuMemcpyAsync, void *, const void *, size_t, void *)                    \
    X(cuMemcpy2D_v2, const struct cu_copy_2d *)                               \
    X(cuMemcpy2DUnaligned_v2, const struct cu_copy_2d *)                      \
    X(cuMemcpy3D_v2, const struct cu_copy_3d *)

#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
__attribute__((common)) struct cuda {
    CUDA_FUNCTIONS(DECLARE)
    /* Only the simulated driver has these; see docs/simulated-driver.md. */
    long (*sim_cuda_calls)(const char *);
    void (*sim_cuda_fail)(const char *);
    size_t (*sim_cuda_pinned_peak)(void);
} cuda;
#undef DECLARE

static inline void load_cuda(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        exit(2);
    }
#define LOAD(name, ...) cuda.name = dlsym(library, #name);
    CUDA_FUNCTIONS(LOAD)
    LOAD(sim_cuda_calls)
    LOAD(sim_cuda_fail)
    LOAD(sim_cuda_pinned_peak)
#undef LOAD
}

/* Calls the driver, and ends the process unless that gives the expected result. */
#define CU_GIVES(expected, call)                                                          \
    do {                                                                                  \
        int result_ = cuda.call;                                                          \
        if (result_ != (expected)) {                                                      \
            fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, result_);   \
            exit(2);                                                                      \
        }                                                                                 \
    } while (0)

#define CU(call) CU_GIVES(0, call)

#endif

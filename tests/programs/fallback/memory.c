/* Each kind of memory, on any of the process's GPUs. */
#include "cases.h"

#include <unistd.h>

static struct {
    void *context, *stream;
} gpus[8];
static int gpu_count;

void start_gpus(int count, bool primary, bool current)
{
    enum { STREAM_NON_BLOCKING = 1 };
    load_cuda();
    CU(cuInit(0));
    for (gpu_count = 0; gpu_count < count; gpu_count++) {
        void **context = &gpus[gpu_count].context;
        if (primary) {
            CU(cuDevicePrimaryCtxRetain(context, gpu_count));
            CU(cuCtxPushCurrent_v2(*context));
        } else {
            CU(cuCtxCreate_v2(context, 0, gpu_count));
        }
        CU(cuStreamCreate(&gpus[gpu_count].stream, STREAM_NON_BLOCKING));
        CU(cuCtxPopCurrent_v2(NULL));
    }
    if (current) {
        CU(cuCtxSetCurrent(gpus[0].context));
    }
}

void reset_gpus(void)
{
    for (int gpu = 0; gpu < gpu_count; gpu++) {
        CU(cuDevicePrimaryCtxReset_v2(gpu));
    }
}

void *current_context(void)
{
    void *context = NULL;
    if (gpu_count) {
        CU(cuCtxGetCurrent(&context));
    }
    return context;
}

static struct cu_properties vmm_properties(int gpu) { return (struct cu_properties){.type = 1, .location = {1, gpu}}; }

/* The size of each of the two handles that hold that many bytes. */
static size_t vmm_half(const struct allocation *allocation)
{
    struct cu_properties properties = vmm_properties(allocation->gpu);
    size_t step;
    CU(cuMemGetAllocationGranularity(&step, &properties, 0));
    return (allocation->size / 2 / step + 2) * step;
}

/* The seam between two handles lies in the middle, as in PyTorch's expandable segments. */
static size_t bytes_before_seam(const struct allocation *allocation) { return allocation->size / 32 * 16; }

static char *map_two_handles(const struct allocation *allocation)
{
    struct cu_properties properties = vmm_properties(allocation->gpu);
    size_t half = vmm_half(allocation);
    char *range;
    CU(cuMemAddressReserve(&range, 2 * half, 0, NULL, 0));
    for (int i = 0; i < 2; i++) {
        void *handle;
        CU(cuMemCreate(&handle, half, &properties, 0));
        CU(cuMemMap(range + i * half, half, 0, handle, 0));
        CU(cuMemRelease(handle));
    }
    CU(cuMemSetAccess(range, 2 * half, &(struct cu_access){properties.location, 3}, 1));
    return range + half - bytes_before_seam(allocation);
}

static void unmap_two_handles(const struct allocation *allocation)
{
    size_t half = vmm_half(allocation);
    char *range = allocation->start + bytes_before_seam(allocation) - half;
    CU(cuMemUnmap(range, half));
    CU(cuMemUnmap(range + half, half));
    CU(cuMemAddressFree(range, 2 * half));
}

struct allocation allocate(enum memory memory, size_t size)
{
    static int turn;
    struct allocation made = {memory, .size = size};
    if (memory == HOST) {
        made.start = malloc(size);
        if (!made.start) {
            abort();
        }
        return made;
    }
    made.gpu = turn++ % gpu_count;
    CU(cuCtxPushCurrent_v2(gpus[made.gpu].context));
    switch (memory) {
    case PINNED: CU(cuMemHostAlloc(&made.start, size, 0)); break;
    case MANAGED: CU(cuMemAllocManaged(&made.start, size, 1)); break;
    case VMM: made.start = map_two_handles(&made); break;
    case POOL:
        CU(cuMemAllocAsync(&made.start, size, gpus[made.gpu].stream));
        CU(cuStreamSynchronize(gpus[made.gpu].stream));
        break;
    default: CU(cuMemAlloc_v2(&made.start, size));
    }
    CU(cuCtxPopCurrent_v2(NULL));
    return made;
}

void release(struct allocation allocation)
{
    if (allocation.memory == HOST) {
        free(allocation.start);
        return;
    }
    CU(cuCtxPushCurrent_v2(gpus[allocation.gpu].context));
    switch (allocation.memory) {
    case PINNED: CU(cuMemFreeHost(allocation.start)); break;
    case VMM: unmap_two_handles(&allocation); break;
    case POOL: CU(cuMemFreeAsync(allocation.start, gpus[allocation.gpu].stream)); break;
    default: CU(cuMemFree_v2(allocation.start));
    }
    CU(cuCtxPopCurrent_v2(NULL));
}

void transfer(const struct allocation *allocation, void *to, const void *from, size_t size)
{
    if (allocation->memory == HOST) {
        memcpy(to, from, size);
        return;
    }
    CU(cuCtxPushCurrent_v2(gpus[allocation->gpu].context));
    CU(cuMemcpyAsync(to, from, size, gpus[allocation->gpu].stream));
    CU(cuStreamSynchronize(gpus[allocation->gpu].stream));
    CU(cuCtxPopCurrent_v2(NULL));
}

struct memory_use memory_in_use(void)
{
    size_t mapped, resident;
    FILE *pages = fopen("/proc/self/statm", "r");
    if (!pages || fscanf(pages, "%zu %zu", &mapped, &resident) != 2) {
        abort();
    }
    fclose(pages);
    return (struct memory_use){mapped * getpagesize(), resident * getpagesize()};
}

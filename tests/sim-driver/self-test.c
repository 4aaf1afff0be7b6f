/* Checks the simulated driver against docs/simulated-driver.md. Run it with SIM_CUDA_DEVICES=2. */
#include "../programs/fallback/cuda.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, UNAVAILABLE = 46, INVALID_CONTEXT = 201, INVALID_HANDLE = 400 };
enum { NOT_READY = 600, DESTROYED = 709, ALREADY_REGISTERED = 712, NOT_REGISTERED = 713, UNKNOWN = 999 };
enum { CONTEXT = 1, MEMORY_TYPE = 2, IS_MANAGED = 8, ORDINAL = 9, IPC_CAPABLE = 10, MEMPOOL = 17 };
enum { BLOCKING = 0, NON_BLOCKING = 1 };

static const struct cu_location first_device = {1, 0};
static void *context;
static char *device, *pinned;

static void start(void)
{
    CU(cuInit(0));
    CU(cuDevicePrimaryCtxRetain(&context, 0));
    CU(cuCtxSetCurrent(context));
    CU(cuMemAlloc_v2(&device, 4096));
    CU(cuMemHostAlloc(&pinned, 4096, 0));
}

static uintptr_t attribute(int which, const void *pointer)
{
    uintptr_t value = 0;
    CU(cuPointerGetAttribute(&value, which, pointer));
    return value;
}

static bool host_can_read(const char *pointer)
{
    int ends[2];
    assert(pipe(ends) == 0);
    bool readable = write(ends[1], pointer, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return readable;
}

static void *new_stream(unsigned flags)
{
    void *stream;
    CU(cuStreamCreate(&stream, flags));
    return stream;
}

/* What the device holds now, seen through a stream that waits for no other. */
static char peek(void)
{
    void *stream = new_stream(NON_BLOCKING);
    CU(cuMemcpyAsync(pinned + 4095, device, 1, stream));
    CU(cuStreamSynchronize(stream));
    return pinned[4095];
}

static void expect_device_memory(char *memory, bool has_context, bool exportable)
{
    struct cu_ipc_handle handle;
    assert(attribute(MEMORY_TYPE, memory + 1) == CU_DEVICE && attribute(ORDINAL, memory) == 0);
    assert(attribute(CONTEXT, memory) == (has_context ? (uintptr_t)context : 0));
    assert(attribute(IPC_CAPABLE, memory) == exportable);
    assert(attribute(IS_MANAGED, memory) == host_can_read(memory));
    CU_GIVES(exportable ? 0 : INVALID_VALUE, cuIpcGetMemHandle(&handle, memory));
}

static void kinds_of_memory(void)
{
    start();
    expect_device_memory(device, true, true);
    assert(!host_can_read(device) && !attribute(MEMPOOL, device));
    CU_GIVES(INVALID_VALUE, cuMemcpy(pinned, device + 1, 4096));

    char *memory;
    CU(cuMemAllocManaged(&memory, 100, 1));
    expect_device_memory(memory, true, false);
    assert(host_can_read(memory));
    CU(cuMemFree_v2(memory));

    int access;
    CU(cuMemAllocAsync(&memory, 100, NULL));
    expect_device_memory(memory, false, false);
    CU(cuMemPoolGetAccess(&access, (void *)attribute(MEMPOOL, memory), &first_device));
    assert(access == 3);
    CU(cuMemFreeAsync(memory, NULL));

    static char pageable[64];
    assert(attribute(MEMORY_TYPE, pinned) == CU_HOST);
    CU_GIVES(INVALID_VALUE, cuPointerGetAttribute(&access, MEMORY_TYPE, pageable));
    CU(cuMemHostRegister_v2(pageable + 8, 56, 0));
    CU_GIVES(ALREADY_REGISTERED, cuMemHostRegister_v2(pageable, 9, 0));
    assert(attribute(MEMORY_TYPE, pageable + 8) == CU_HOST && cuda.sim_cuda_pinned_peak() == 4096 + 56);
    CU(cuMemHostUnregister(pageable + 8));
    CU_GIVES(NOT_REGISTERED, cuMemHostUnregister(pageable + 8));
}

static void virtual_memory(void)
{
    start();
    struct cu_properties properties = {.type = 1, .location = first_device};
    size_t size;
    char *range, text[5] = "";
    void *handle, *retained;
    CU(cuMemGetAllocationGranularity(&size, &properties, 0));
    CU(cuMemAddressReserve(&range, 3 * size, 0, NULL, 0));
    for (int i = 0; i < 2; i++) {
        CU(cuMemCreate(&handle, size, &properties, 0));
        CU(cuMemMap(range + i * size, size, 0, handle, 0));
        CU(cuMemRelease(handle));
    }
    CU_GIVES(INVALID_VALUE, cuMemcpy(range, "seam", 4));
    CU(cuMemSetAccess(range, 2 * size, &(struct cu_access){first_device, 3}, 1));
    expect_device_memory(range, false, false);
    CU(cuMemcpy(range + size - 2, "seam", 4));
    CU(cuMemcpy(text, range + size, 2));
    assert(strcmp(text, "am") == 0);
    CU_GIVES(INVALID_VALUE, cuMemcpy(range + 2 * size - 2, "edge", 4));
    CU(cuMemRetainAllocationHandle(&retained, range + size));
    assert(retained == handle);
    CU_GIVES(INVALID_VALUE, cuMemRetainAllocationHandle(&retained, device));
    CU_GIVES(INVALID_VALUE, cuMemAddressFree(range, 3 * size));
    CU(cuMemUnmap(range, 2 * size));
    CU(cuMemAddressFree(range, 3 * size));
}

static void pitched_copies(void)
{
    start();
    struct cu_copy_2d rows = {{.side = CU_HOST, .host = "abcd", .pitch = 2},
                              {.x = 1, .side = CU_DEVICE, .device = device, .pitch = 3}, 2, 2};
    CU(cuMemcpy2D_v2(&rows));
    CU(cuMemcpy(pinned, device, 7));
    assert(memcmp(pinned, "\0ab\0cd", 7) == 0);
    const size_t bad_pitches[] = {2, 4096, (size_t)1 << 31};
    for (int i = 0; i < 3; i++) {
        rows.to.pitch = bad_pitches[i];
        CU_GIVES(INVALID_VALUE, cuMemcpy2D_v2(&rows));
    }
    rows.to.pitch = 3;
    rows.from.side = CU_DEVICE;
    rows.from.device = device + 512;
    CU_GIVES(INVALID_VALUE, cuMemcpy2D_v2(&rows));
    CU(cuMemcpy2DUnaligned_v2(&rows));

    CU(cuMemcpy(device, "abcdefghijkl", 12));
    struct cu_copy_3d box = {{.x = 1, .y = 1, .side = CU_UNIFIED, .device = device, .pitch = 2, .height = 3},
                             {.side = CU_HOST, .host = pinned, .pitch = 1, .height = 2}, 1, 2, 2};
    CU(cuMemcpy3D_v2(&box));
    assert(memcmp(pinned, "dfjl", 4) == 0);
    box.from.height = 2;
    CU_GIVES(INVALID_VALUE, cuMemcpy3D_v2(&box));
}

static void expect_landed(void *expected) { assert(pinned[1] == *(char *)expected); }

static void late_copies(void)
{
    start();
    void *one = new_stream(NON_BLOCKING), *other = new_stream(NON_BLOCKING), *event;
    CU(cuEventCreate(&event, 0));

    pinned[0] = 'a';
    CU(cuMemcpyAsync(device, pinned, 1, one));
    assert(peek() == 0);
    CU_GIVES(NOT_READY, cuStreamQuery(one));
    CU(cuStreamQuery(one));
    assert(peek() == 'a');

    /* An event covers only what came before it. */
    CU(cuMemcpyAsync(device, "b", 1, one));
    CU(cuEventRecord(event, one));
    CU(cuMemcpyAsync(device, "c", 1, one));
    CU(cuStreamWaitEvent(other, event, 0));
    CU(cuMemcpyAsync(pinned + 1, device, 1, other));
    assert(pinned[1] == 0);
    CU(cuLaunchHostFunc(other, expect_landed, "b"));
    assert(peek() == 'b');
    CU(cuCtxSynchronize());
    assert(peek() == 'c');

    /* A plain copy from pageable memory has read its source, but has not landed. */
    char source = 'd';
    CU(cuMemcpy(device, &source, 1));
    source = 'x';
    assert(peek() == 'c');
    void *blocking = new_stream(BLOCKING);
    CU(cuEventRecord(event, blocking));
    CU(cuEventSynchronize(event));
    assert(peek() == 'd');

    CU(cuMemcpy(device, pinned, 1));
    assert(peek() == 'a');
}

static void contexts(void)
{
    start();
    void *stream = new_stream(BLOCKING), *second, *event;
    CU(cuCtxCreate_v2(&second, 0, 1));
    CU(cuEventCreate(&event, 0));
    CU_GIVES(INVALID_HANDLE, cuEventRecord(event, stream));
    CU(cuCtxDestroy_v2(second));
    CU_GIVES(DESTROYED, cuEventSynchronize(event));

    CU(cuCtxSetCurrent(NULL));
    CU_GIVES(INVALID_CONTEXT, cuMemcpy(device, pinned, 1));
    CU(cuDevicePrimaryCtxReset_v2(0));
    CU_GIVES(DESTROYED, cuStreamSynchronize(stream));
    assert(!host_can_read(pinned));
}

static void counters_and_failures(void)
{
    start();
    cuda.sim_cuda_fail("copy:2");
    CU(cuMemcpy(device, pinned, 1));
    CU_GIVES(UNKNOWN, cuMemcpyAsync(device, pinned, 1, NULL));
    CU_GIVES(UNKNOWN, cuMemcpy(device, pinned, 1));
    cuda.sim_cuda_fail("cuMemHostAlloc");
    CU_GIVES(OUT_OF_MEMORY, cuMemHostAlloc(&pinned, 1, 0));
    CU(cuMemcpy(device, pinned, 1));
    assert(cuda.sim_cuda_calls("cuMemcpy") == 3 && cuda.sim_cuda_calls("copy") == 4);
    assert(cuda.sim_cuda_calls("pin") == 2 && cuda.sim_cuda_calls("cuNothing") == -1);
}

static void in_new_process(void (*test)(void))
{
    int status;
    if (fork() == 0) {
        test();
        exit(0);
    }
    assert(wait(&status) > 0 && status == 0);
}

/* Runs `second` while another process, which sees both devices, has memory on the first. */
static struct cu_ipc_handle exported;

static void beside_an_exporter(void (*second)(void))
{
    int up[2], down[2], status;
    assert(pipe(up) == 0 && pipe(down) == 0);
    if (fork() == 0) {
        close(down[1]);
        start();
        CU(cuIpcGetMemHandle(&exported, device));
        assert(write(up[1], &exported, sizeof exported) == sizeof exported);
        exit(read(down[0], &status, 1));
    }
    assert(read(up[0], &exported, sizeof exported) == sizeof exported);
    in_new_process(second);
    close(down[1]);
    assert(wait(&status) > 0 && status == 0);
}

static void ipc_opens_unless_told_not_to(void)
{
    start();
    CU(cuIpcOpenMemHandle_v2(&device, exported, 1));
    setenv("SIM_CUDA_IPC", "fail", 1);
    CU_GIVES(INVALID_VALUE, cuIpcOpenMemHandle_v2(&device, exported, 1));
}

static void ipc_refuses_a_hidden_device(void)
{
    setenv("CUDA_VISIBLE_DEVICES", "1", 1);
    start();
    CU_GIVES(INVALID_VALUE, cuIpcOpenMemHandle_v2(&device, exported, 1));
}

static void only_the_free_device_gives_a_context(void)
{
    int mode;
    CU(cuInit(0));
    CU(cuDeviceGetAttribute(&mode, 20, 0));
    assert(mode == 3);
    CU_GIVES(UNAVAILABLE, cuDevicePrimaryCtxRetain(&context, 0));
    CU(cuDevicePrimaryCtxRetain(&context, 1));
}

int main(void)
{
    load_cuda();
    in_new_process(kinds_of_memory);
    in_new_process(virtual_memory);
    in_new_process(pitched_copies);
    in_new_process(late_copies);
    in_new_process(contexts);
    in_new_process(counters_and_failures);
    beside_an_exporter(ipc_opens_unless_told_not_to);
    beside_an_exporter(ipc_refuses_a_hidden_device);
    setenv("SIM_CUDA_EXCLUSIVE", "1", 1);
    beside_an_exporter(only_the_free_device_gives_a_context);
    in_new_process(start);
    puts("the simulated driver behaves as documented");
    return 0;
}

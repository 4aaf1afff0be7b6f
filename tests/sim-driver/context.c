/* Contexts, streams and events. Every copy is synchronous, so nothing is ever pending. */
#include "driver.h"

#include <string.h>

enum { STACK_LIMIT = 64 };

static struct context primary[MAX_DEVICES];
static _Thread_local struct context *stack[STACK_LIMIT];
static _Thread_local int depth;

struct context *current_context(void) { return depth ? stack[depth - 1] : NULL; }

int need_context(void)
{
    REQUIRE(need_init());
    return depth ? SUCCESS : INVALID_CONTEXT;
}

API cuDevicePrimaryCtxRetain(struct context **context, int device)
{
    LOG_CALL();
    REQUIRE(need_device(device));
    *context = &primary[device];
    primary[device].device = device;
    __atomic_add_fetch(&primary[device].references, 1, __ATOMIC_SEQ_CST);
    return SUCCESS;
}

API cuDevicePrimaryCtxRelease_v2(int device)
{
    REQUIRE(need_device(device));
    if (primary[device].references == 0) {
        return INVALID_CONTEXT;
    }
    __atomic_sub_fetch(&primary[device].references, 1, __ATOMIC_SEQ_CST);
    return SUCCESS;
}

API cuDevicePrimaryCtxRelease(int device) { return cuDevicePrimaryCtxRelease_v2(device); }

API cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active)
{
    REQUIRE(need_device(device));
    *flags = 0;
    *active = primary[device].references > 0;
    return SUCCESS;
}

API cuCtxPushCurrent_v2(struct context *context)
{
    REQUIRE(need_init());
    if (!context || depth == STACK_LIMIT) {
        return INVALID_VALUE;
    }
    stack[depth++] = context;
    return SUCCESS;
}

API cuCtxPopCurrent_v2(struct context **context)
{
    REQUIRE(need_context());
    if (context) {
        *context = current_context();
    }
    depth--;
    return SUCCESS;
}

API cuCtxCreate_v2(struct context **context, unsigned flags, int device)
{
    LOG_CALL();
    REQUIRE(need_device(device));
    *context = malloc(sizeof **context);
    if (!*context) {
        return OUT_OF_MEMORY;
    }
    **context = (struct context){.device = device, .references = 1};
    return cuCtxPushCurrent_v2(*context);
}

API cuCtxDestroy_v2(struct context *context)
{
    REQUIRE(need_init());
    if (context == current_context()) {
        cuCtxPopCurrent_v2(NULL);
    }
    free(context);
    return SUCCESS;
}

API cuCtxSetCurrent(struct context *context)
{
    REQUIRE(need_init());
    cuCtxPopCurrent_v2(NULL);
    return context ? cuCtxPushCurrent_v2(context) : SUCCESS;
}

API cuCtxGetCurrent(struct context **context)
{
    REQUIRE(need_init());
    *context = current_context();
    return SUCCESS;
}

API cuCtxGetDevice(int *device)
{
    REQUIRE(need_context());
    *device = current_context()->device;
    return SUCCESS;
}

API cuCtxGetId(struct context *context, unsigned long long *id)
{
    REQUIRE(context ? need_init() : need_context());
    *id = (uintptr_t)(context ? context : current_context());
    return SUCCESS;
}

API cuCtxGetApiVersion(struct context *context, unsigned *version)
{
    REQUIRE(context ? need_init() : need_context());
    *version = 3020;
    return SUCCESS;
}

API cuCtxSynchronize(void) { return need_context(); }

/* Streams and events have no state: a handle only has to differ from the others. */
static int new_handle(uintptr_t *handle)
{
    static _Atomic uintptr_t next = 0x1000;
    REQUIRE(need_context());
    *handle = next++;
    return SUCCESS;
}

API cuStreamCreate(uintptr_t *stream, unsigned flags) { return new_handle(stream); }
API cuStreamDestroy_v2(uintptr_t stream) { return need_init(); }
API cuStreamQuery(uintptr_t stream) { return need_init(); }
API cuStreamSynchronize(uintptr_t stream) { return need_init(); }
API cuStreamWaitEvent(uintptr_t stream, uintptr_t event, unsigned flags) { return need_init(); }

API cuStreamAddCallback(uintptr_t stream, void (*callback)(uintptr_t, int, void *), void *data,
                        unsigned flags)
{
    REQUIRE(need_init());
    callback(stream, SUCCESS, data);
    return SUCCESS;
}

API cuLaunchHostFunc(uintptr_t stream, void (*function)(void *), void *data)
{
    REQUIRE(need_init());
    function(data);
    return SUCCESS;
}

API cuEventCreate(uintptr_t *event, unsigned flags) { return new_handle(event); }
API cuEventDestroy_v2(uintptr_t event) { return need_init(); }
API cuEventQuery(uintptr_t event) { return need_init(); }
API cuEventRecord(uintptr_t event, uintptr_t stream) { return need_init(); }
API cuEventSynchronize(uintptr_t event) { return need_init(); }
API cuIpcOpenEventHandle(uintptr_t *event, struct ipc_handle handle) { return new_handle(event); }

API cuIpcGetEventHandle(struct ipc_handle *handle, uintptr_t event)
{
    REQUIRE(need_init());
    memset(handle, 0, sizeof *handle);
    return SUCCESS;
}

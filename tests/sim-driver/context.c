/* Contexts, and each thread's stack of them. */
#include "allocation.h"
#include "queue.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { STACK_LIMIT = 64, FLAG_SYNC_MEMOPS = 0x80 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct context primary[MAX_DEVICES];
static _Thread_local struct context *stack[STACK_LIMIT];
static _Thread_local int depth;

/* In exclusive-process mode, a process with contexts on a device holds that device's lock file. */
static struct {
    int contexts, lock_file;
} claims[MAX_DEVICES];

struct context *current_context(void) { return depth ? stack[depth - 1] : NULL; }

int need_context(void)
{
    REQUIRE(need_init());
    if (!depth) {
        return INVALID_CONTEXT;
    }
    return current_context()->active ? SUCCESS : CONTEXT_IS_DESTROYED;
}

static int activate(struct context *context, int device)
{
    static unsigned long long last_id;
    if (claims[device].contexts == 0 && knob("SIM_CUDA_EXCLUSIVE", 0)) {
        char path[64];
        snprintf(path, sizeof path, "/dev/shm/sim-cuda-gpu%d", installed_index_of(device));
        claims[device].lock_file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0644);
        if (flock(claims[device].lock_file, LOCK_EX | LOCK_NB) != 0) {
            close(claims[device].lock_file);
            return DEVICE_UNAVAILABLE;
        }
    }
    claims[device].contexts++;
    *context = (struct context){device, context->references, .active = true, .id = ++last_id};
    return SUCCESS;
}

/* A context takes its streams, events and memory with it. */
static void deactivate(struct context *context)
{
    if (!context->active) {
        return;
    }
    close_streams_of(context);
    free_allocations_of(context);
    context->active = false;
    if (--claims[context->device].contexts == 0 && knob("SIM_CUDA_EXCLUSIVE", 0)) {
        close(claims[context->device].lock_file);
    }
}

static int retain(struct context *context, int device)
{
    pthread_mutex_lock(&lock);
    int result = context->active ? SUCCESS : activate(context, device);
    context->references += result == SUCCESS;
    pthread_mutex_unlock(&lock);
    return result;
}

static int release(struct context *context)
{
    pthread_mutex_lock(&lock);
    bool held = context->references > 0;
    if (held && --context->references == 0) {
        deactivate(context);
    }
    pthread_mutex_unlock(&lock);
    return held ? SUCCESS : INVALID_CONTEXT;
}

API cuDevicePrimaryCtxRetain(struct context **context, int device)
{
    ENTER(OTHER);
    LOG_CALL();
    REQUIRE(need_device(device));
    REQUIRE(retain(&primary[device], device));
    *context = &primary[device];
    return SUCCESS;
}

API cuDevicePrimaryCtxRelease_v2(int device)
{
    ENTER(OTHER);
    REQUIRE(need_device(device));
    return release(&primary[device]);
}

API cuDevicePrimaryCtxRelease(int device) { return cuDevicePrimaryCtxRelease_v2(device); }

/* What cudaDeviceReset does. The references stay. */
API cuDevicePrimaryCtxReset_v2(int device)
{
    ENTER(OTHER);
    REQUIRE(need_device(device));
    pthread_mutex_lock(&lock);
    deactivate(&primary[device]);
    pthread_mutex_unlock(&lock);
    return SUCCESS;
}

API cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active)
{
    ENTER(OTHER);
    REQUIRE(need_device(device));
    *flags = primary[device].sync_memops ? FLAG_SYNC_MEMOPS : 0;
    *active = primary[device].active;
    return SUCCESS;
}

static int push(struct context *context)
{
    if (!context || depth == STACK_LIMIT) {
        return INVALID_VALUE;
    }
    stack[depth++] = context;
    return SUCCESS;
}

API cuCtxPushCurrent_v2(struct context *context)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    return push(context);
}

API cuCtxPopCurrent_v2(struct context **context)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    if (!depth) {
        return INVALID_CONTEXT;
    }
    if (context) {
        *context = current_context();
    }
    depth--;
    return SUCCESS;
}

API cuCtxCreate_v2(struct context **context, unsigned flags, int device)
{
    ENTER(OTHER);
    LOG_CALL();
    REQUIRE(need_device(device));
    struct context *created = calloc(1, sizeof *created);
    int result = created ? retain(created, device) : OUT_OF_MEMORY;
    if (result != SUCCESS) {
        free(created);
        return result;
    }
    *context = created;
    return push(created);
}

API cuCtxDestroy_v2(struct context *context)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    if (!context) {
        return INVALID_VALUE;
    }
    depth -= context == current_context();
    return release(context);
}

API cuCtxSetCurrent(struct context *context)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    depth -= depth > 0;
    return context ? push(context) : SUCCESS;
}

API cuCtxGetCurrent(struct context **context)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    *context = current_context();
    return SUCCESS;
}

API cuCtxGetDevice(int *device)
{
    ENTER(OTHER);
    REQUIRE(need_context());
    *device = current_context()->device;
    return SUCCESS;
}

/* NULL stands for the current context. */
static int resolve_context(struct context **context)
{
    REQUIRE(*context ? need_init() : need_context());
    *context = *context ? *context : current_context();
    return (*context)->active ? SUCCESS : CONTEXT_IS_DESTROYED;
}

API cuCtxGetId(struct context *context, unsigned long long *id)
{
    ENTER(OTHER);
    REQUIRE(resolve_context(&context));
    *id = context->id;
    return SUCCESS;
}

API cuCtxGetApiVersion(struct context *context, unsigned *version)
{
    ENTER(OTHER);
    REQUIRE(resolve_context(&context));
    *version = 3020;
    return SUCCESS;
}

API cuCtxSetFlags(unsigned flags)
{
    ENTER(OTHER);
    REQUIRE(need_context());
    current_context()->sync_memops = flags & FLAG_SYNC_MEMOPS;
    return SUCCESS;
}

API cuCtxSynchronize(void)
{
    ENTER(WAIT);
    REQUIRE(need_context());
    wait_for_context(current_context());
    return SUCCESS;
}

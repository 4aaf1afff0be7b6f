/* A simulated CUDA driver. Its device memory faults on host access, as a GPU's does, so real
 * Open MPI and UCX builds take their real CUDA paths. docs/simulated-driver.md describes it. */
#ifndef SIM_DRIVER_H
#define SIM_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))
#define API EXPORTED int

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    STUB_LIBRARY = 34,
    DEVICE_UNAVAILABLE = 46,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    NOT_READY = 600,
    CONTEXT_IS_DESTROYED = 709,
    HOST_MEMORY_ALREADY_REGISTERED = 712,
    HOST_MEMORY_NOT_REGISTERED = 713,
    NOT_SUPPORTED = 801,
    DRIVER_MISMATCH = 803,
    UNKNOWN = 999,
};

enum { MAX_DEVICES = 8, MAX_PITCH = INT32_MAX };

/* Never freed, so that a stale handle gives an error. */
struct context {
    int device;
    int references;
    bool active, sync_memops;
    unsigned long long id; /* New each time that a primary context becomes active. */
};

/* CUipcMemHandle and CUipcEventHandle: 64 opaque bytes, passed by value. */
struct ipc_handle {
    uint64_t pid, fd, size, inode, installed_index, unused[3];
};

static inline int knob(const char *name, int fallback)
{
    const char *value = getenv(name);
    return value ? atoi(value) : fallback;
}

/* GPUs in the machine, whatever CUDA_VISIBLE_DEVICES says. */
static inline int installed_devices(void)
{
    int count = knob("SIM_CUDA_DEVICES", 1);
    return count < MAX_DEVICES ? count : MAX_DEVICES;
}

#define BUS_ID_FORMAT "0000:%02X:00.0"
#define UUID_FORMAT "GPU-%02x000000-0000-0000-0000-000000000000"

static inline int bus_of(int installed_index) { return 0xA0 + installed_index; }

/* What a call needs before it may run. Each gives SUCCESS, or the real driver's complaint. */
int need_library(void);
int need_init(void);
int need_device(int device);
int need_context(void);

#define REQUIRE(need)            \
    do {                         \
        int unmet = (need);      \
        if (unmet != SUCCESS) {  \
            return unmet;        \
        }                        \
    } while (0)

struct context *current_context(void);

API cuCtxSetFlags(unsigned flags);

/* The machine's index of a visible device, and whether this process sees that index. */
int installed_index_of(int device);
bool is_visible(int installed_index);

/* Functions that the counters and SIM_CUDA_FAIL also know under a common name. */
enum group { OTHER, COPY, QUERY, PIN, WAIT, GROUPS };

struct __attribute__((aligned(32))) counter {
    const char *function;
    enum group group;
    _Atomic long calls;
};

int count_call(struct counter *counter);

/* Begins every entry point: counts the call, and fails it if a test has asked for that. */
#define ENTER(its_group)                                                     \
    static struct counter counter __attribute__((section("call_counters"))) = \
        {.function = __func__, .group = its_group};                          \
    REQUIRE(count_call(&counter))

/* Appends "CALL LIBRARY" to $SIM_CUDA_LOG, naming the library or program that made the call. */
void log_call(const char *call, const void *caller);
#define LOG_CALL() log_call(__func__, __builtin_return_address(0))

#endif

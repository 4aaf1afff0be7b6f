/* A simulated CUDA driver. Its device memory faults on host access, as a GPU's does, so real
 * Open MPI and UCX builds take their real CUDA paths. docs/testing.md lists the knobs. */
#ifndef SIM_DRIVER_H
#define SIM_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define API __attribute__((visibility("default"))) int

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    STUB_LIBRARY = 34,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    NOT_SUPPORTED = 801,
    DRIVER_MISMATCH = 803,
};

enum { MAX_DEVICES = 8 };

struct context {
    int device;
    int references;
};

/* CUipcMemHandle and CUipcEventHandle: 64 opaque bytes, passed by value. */
struct ipc_handle {
    uint64_t pid, fd, size, inode, unused[4];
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

/* Appends "CALL LIBRARY" to $SIM_CUDA_LOG, naming the library or program that made the call. */
void log_call(const char *call, const void *caller);
#define LOG_CALL() log_call(__func__, __builtin_return_address(0))

#endif

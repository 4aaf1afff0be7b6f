/* Start-up, error names and devices. */
#include "driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static _Atomic int init_result = NOT_INITIALIZED;
static int visible[MAX_DEVICES];
static int visible_count;

int need_library(void)
{
#ifdef STUB
    return STUB_LIBRARY;
#else
    return SUCCESS;
#endif
}

int need_init(void)
{
    REQUIRE(need_library());
    return init_result == SUCCESS ? SUCCESS : NOT_INITIALIZED;
}

int need_device(int device)
{
    REQUIRE(need_init());
    return device >= 0 && device < visible_count ? SUCCESS : INVALID_DEVICE;
}

int installed_index_of(int device) { return visible[device]; }

bool is_visible(int installed_index)
{
    for (int device = 0; device < visible_count; device++) {
        if (visible[device] == installed_index) {
            return true;
        }
    }
    return false;
}

void log_call(const char *call, const void *caller)
{
    const char *path = getenv("SIM_CUDA_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        Dl_info from = {0};
        fprintf(log, "%s %s\n", call, dladdr(caller, &from) ? basename(from.dli_fname) : "?");
        fclose(log);
    }
}

/* The device that one entry of CUDA_VISIBLE_DEVICES names, by index or UUID prefix, or -1. */
static int named_device(const char *entry)
{
    char *end;
    long index = strtol(entry, &end, 10);
    for (int device = 0; device < installed_devices(); device++) {
        char uuid[48];
        snprintf(uuid, sizeof uuid, UUID_FORMAT, (unsigned)bus_of(device));
        bool by_uuid = strlen(entry) > strlen("GPU-") && strncmp(uuid, entry, strlen(entry)) == 0;
        if (by_uuid || (end != entry && index == device)) {
            return device;
        }
    }
    return -1;
}

/* As in the real driver, the list ends at its first invalid entry, and a repeat is an error. */
static int select_devices(char *list)
{
    for (const char *entry; (entry = strsep(&list, ","));) {
        int device = named_device(entry);
        if (device < 0) {
            break;
        }
        if (is_visible(device)) {
            return INVALID_DEVICE;
        }
        visible[visible_count++] = device;
    }
    return SUCCESS;
}

static void initialize(void)
{
    int result = knob("SIM_CUDA_INIT_RESULT", SUCCESS);
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (!list) {
        for (; visible_count < installed_devices(); visible_count++) {
            visible[visible_count] = visible_count;
        }
    } else if (result == SUCCESS) {
        char *copy = strdup(list);
        result = select_devices(copy);
        free(copy);
    }
    init_result = result == SUCCESS && visible_count == 0 ? NO_DEVICE : result;
}

API cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ENTER(OTHER);
    LOG_CALL();
    REQUIRE(need_library());
    if (flags != 0) {
        return INVALID_VALUE;
    }
    pthread_once(&once, initialize);
    return init_result;
}

API cuDriverGetVersion(int *version)
{
    ENTER(OTHER);
    REQUIRE(need_library());
    *version = 12090;
    return SUCCESS;
}

API cuGetErrorName(int error, const char **name)
{
    static const char *const names[] = {
        [SUCCESS] = "CUDA_SUCCESS",
        [INVALID_VALUE] = "CUDA_ERROR_INVALID_VALUE",
        [OUT_OF_MEMORY] = "CUDA_ERROR_OUT_OF_MEMORY",
        [NOT_INITIALIZED] = "CUDA_ERROR_NOT_INITIALIZED",
        [STUB_LIBRARY] = "CUDA_ERROR_STUB_LIBRARY",
        [DEVICE_UNAVAILABLE] = "CUDA_ERROR_DEVICE_UNAVAILABLE",
        [NO_DEVICE] = "CUDA_ERROR_NO_DEVICE",
        [INVALID_DEVICE] = "CUDA_ERROR_INVALID_DEVICE",
        [INVALID_CONTEXT] = "CUDA_ERROR_INVALID_CONTEXT",
        [INVALID_HANDLE] = "CUDA_ERROR_INVALID_HANDLE",
        [NOT_FOUND] = "CUDA_ERROR_NOT_FOUND",
        [NOT_READY] = "CUDA_ERROR_NOT_READY",
        [CONTEXT_IS_DESTROYED] = "CUDA_ERROR_CONTEXT_IS_DESTROYED",
        [HOST_MEMORY_ALREADY_REGISTERED] = "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED",
        [HOST_MEMORY_NOT_REGISTERED] = "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED",
        [NOT_SUPPORTED] = "CUDA_ERROR_NOT_SUPPORTED",
        [DRIVER_MISMATCH] = "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
        [UNKNOWN] = "CUDA_ERROR_UNKNOWN",
    };
    REQUIRE(need_library());
    *name = error >= 0 && error <= UNKNOWN ? names[error] : NULL;
    return *name ? SUCCESS : INVALID_VALUE;
}

API cuGetErrorString(int error, const char **text) { return cuGetErrorName(error, text); }

/* Callers use this for optional features only. UCX needs cuCtxSetFlags for VMM memory. */
API cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status)
{
    ENTER(OTHER);
    REQUIRE(need_library());
    bool found = strcmp(name, "cuCtxSetFlags") == 0;
    *function = found ? (void *)cuCtxSetFlags : NULL;
    if (status) {
        *status = !found; /* 1 is CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND. */
    }
    return found ? SUCCESS : NOT_FOUND;
}

API cuDeviceGetCount(int *count)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    *count = visible_count;
    return SUCCESS;
}

API cuDeviceGet(int *device, int ordinal)
{
    ENTER(OTHER);
    REQUIRE(need_device(ordinal));
    *device = ordinal;
    return SUCCESS;
}

API cuDeviceGetName(char *name, int length, int device)
{
    ENTER(OTHER);
    REQUIRE(need_device(device));
    snprintf(name, length, "Simulated GPU");
    return SUCCESS;
}

API cuDeviceGetUuid(unsigned char uuid[16], int device)
{
    ENTER(OTHER);
    REQUIRE(need_device(device));
    memset(uuid, 0, 16);
    uuid[0] = bus_of(visible[device]);
    return SUCCESS;
}

API cuDeviceGetUuid_v2(unsigned char uuid[16], int device) { return cuDeviceGetUuid(uuid, device); }

API cuDeviceGetPCIBusId(char *id, int length, int device)
{
    ENTER(OTHER);
    REQUIRE(need_device(device));
    snprintf(id, length, BUS_ID_FORMAT, (unsigned)bus_of(visible[device]));
    return SUCCESS;
}

API cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    ENTER(OTHER);
    REQUIRE(need_device(device));
    *bytes = (size_t)16 << 30;
    return SUCCESS;
}

API cuDeviceGetAttribute(int *value, int attribute, int device)
{
    enum {
        MAXIMUM_PITCH = 11, CAN_MAP_HOST_MEMORY = 19, COMPUTE_MODE = 20, PCI_BUS_ID = 33,
        UNIFIED_ADDRESSING = 41, COMPUTE_CAPABILITY_MAJOR = 75, MANAGED_MEMORY = 83,
        CONCURRENT_MANAGED_ACCESS = 89, HOST_REGISTER_SUPPORTED = 99,
        VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = 102, MEMORY_POOLS_SUPPORTED = 115,
    };
    enum { EXCLUSIVE_PROCESS = 3 };
    ENTER(OTHER);
    REQUIRE(need_device(device));
    switch (attribute) {
    case PCI_BUS_ID: *value = bus_of(visible[device]); break;
    case MAXIMUM_PITCH: *value = MAX_PITCH; break;
    case COMPUTE_MODE: *value = knob("SIM_CUDA_EXCLUSIVE", 0) ? EXCLUSIVE_PROCESS : 0; break;
    case CAN_MAP_HOST_MEMORY:
    case MANAGED_MEMORY:
    case CONCURRENT_MANAGED_ACCESS:
    case HOST_REGISTER_SUPPORTED:
    case VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case MEMORY_POOLS_SUPPORTED:
    case UNIFIED_ADDRESSING: *value = 1; break;
    case COMPUTE_CAPABILITY_MAJOR: *value = 8; break;
    default: *value = 0;
    }
    return SUCCESS;
}

API cuDeviceCanAccessPeer(int *access, int device, int peer)
{
    ENTER(OTHER);
    REQUIRE(need_device(device));
    REQUIRE(need_device(peer));
    *access = device != peer;
    return SUCCESS;
}

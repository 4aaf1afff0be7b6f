/* The little of libnvidia-ml.so.1 that UCX asks for. It knows nothing of CUDA_VISIBLE_DEVICES. */
#include "driver.h"

#include <stdio.h>

enum { NVML_INVALID_ARGUMENT = 2, NVML_NOT_SUPPORTED = 3, NVLINKS = 4 };

struct pci_info {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
};

struct field_value {
    unsigned field, scope;
    long long timestamp, latency;
    int type, result;
    unsigned long long value;
};

API nvmlInit_v2(void) { return SUCCESS; }
API nvmlShutdown(void) { return SUCCESS; }
API nvmlDeviceGetGpuFabricInfo(void) { return NVML_NOT_SUPPORTED; }
API nvmlDeviceGetGpuFabricInfoV(void) { return NVML_NOT_SUPPORTED; }

__attribute__((visibility("default"))) const char *nvmlErrorString(int result)
{
    return result == SUCCESS ? "Success" : "Refused by the simulated driver";
}

API nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = installed_devices();
    return SUCCESS;
}

/* A device's handle is its PCI bus number. */
API nvmlDeviceGetHandleByIndex_v2(unsigned index, uintptr_t *device)
{
    *device = bus_of(index);
    return index < (unsigned)installed_devices() ? SUCCESS : NVML_INVALID_ARGUMENT;
}

API nvmlDeviceGetHandleByIndex(unsigned index, uintptr_t *device)
{
    return nvmlDeviceGetHandleByIndex_v2(index, device);
}

API nvmlDeviceGetPciInfo_v3(uintptr_t device, struct pci_info *pci)
{
    *pci = (struct pci_info){.bus = device};
    snprintf(pci->legacy_bus_id, sizeof pci->legacy_bus_id, BUS_ID_FORMAT, pci->bus & 0xFF);
    snprintf(pci->bus_id, sizeof pci->bus_id, "0000" BUS_ID_FORMAT, pci->bus);
    return SUCCESS;
}

static unsigned nvlinks(void) { return knob("SIM_CUDA_NVLINK", 0) ? NVLINKS : 0; }

/* Every field that UCX reads is a count of links. */
API nvmlDeviceGetFieldValues(uintptr_t device, int count, struct field_value *values)
{
    enum { UNSIGNED_INT = 1 };
    for (int i = 0; i < count; i++) {
        values[i].type = UNSIGNED_INT;
        values[i].result = SUCCESS;
        values[i].value = nvlinks();
    }
    return SUCCESS;
}

/* Links join devices in pairs. */
API nvmlDeviceGetNvLinkRemotePciInfo_v2(uintptr_t device, unsigned link, struct pci_info *pci)
{
    return link < nvlinks() ? nvmlDeviceGetPciInfo_v3(device ^ 1, pci) : NVML_NOT_SUPPORTED;
}

API nvmlDeviceGetNvLinkRemotePciInfo(uintptr_t device, unsigned link, struct pci_info *pci)
{
    return nvmlDeviceGetNvLinkRemotePciInfo_v2(device, link, pci);
}

/* Legacy CUDA IPC, which takes plain device memory only. It reopens the memfd through procfs. */
#include "allocation.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t inode_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

API cuIpcGetMemHandle(struct ipc_handle *handle, const char *pointer)
{
    ENTER(OTHER);
    REQUIRE(need_context());
    struct allocation found = find_allocation(pointer, PLAIN | IMPORTED);
    if (!found.kind) {
        return INVALID_VALUE;
    }
    *handle = (struct ipc_handle){.pid = getpid(), .fd = found.fd, .size = found.size, .inode = inode_of(found.fd),
                                  .installed_index = installed_index_of(found.device)};
    return SUCCESS;
}

static int open_handle(char **address, struct ipc_handle handle)
{
    REQUIRE(need_context());
    if ((pid_t)handle.pid == getpid()) {
        return INVALID_CONTEXT;
    }
    const char *mode = getenv("SIM_CUDA_IPC");
    if ((mode && strcmp(mode, "fail") == 0) || !is_visible(handle.installed_index)) {
        return INVALID_VALUE;
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)handle.pid, (int)handle.fd);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    /* The exporter may have freed the memory and reused the descriptor. */
    if (fd < 0 || inode_of(fd) != handle.inode) {
        close(fd);
        return INVALID_HANDLE;
    }
    struct context *context = current_context();
    return add_device_memory(address, (struct allocation){IMPORTED, .size = handle.size, .fd = fd,
                                                          .device = context->device, .context = context});
}

API cuIpcOpenMemHandle_v2(char **address, struct ipc_handle handle, unsigned flags)
{
    ENTER(OTHER);
    return open_handle(address, handle);
}

API cuIpcOpenMemHandle(char **address, struct ipc_handle handle, unsigned flags)
{
    ENTER(OTHER);
    return open_handle(address, handle);
}

API cuIpcCloseMemHandle(const char *address)
{
    ENTER(OTHER);
    return free_allocation(address, IMPORTED);
}

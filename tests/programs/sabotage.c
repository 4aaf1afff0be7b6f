/* Preloaded into Open MPI 4.1 to make it misbehave in ways that no setting can.
 *
 * SABOTAGE_INIT and SABOTAGE_COPY say what MPI_Init and each copy of device data do first:
 * "hang", "abort", "exit", or "kill" (as the out-of-memory killer would). Before that, a file
 * named "sabotaged" appears in the current folder. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void misbehave(const char *variable)
{
    const char *how = getenv(variable);
    if (how == NULL) {
        return;
    }
    close(creat("sabotaged", 0600));
    if (strcmp(how, "abort") == 0) {
        abort();
    } else if (strcmp(how, "exit") == 0) {
        fputs("giving up\n", stderr);
        _exit(3);
    } else if (strcmp(how, "kill") == 0) {
        raise(SIGKILL);
    }
    for (;;) {
        pause();
    }
}

static void before_copy(void *to, const void *from)
{
    _Bool (*on_device)(const void *, const void *) = dlsym(RTLD_DEFAULT, "opal_cuda_check_bufs");
    if (on_device(to, from)) {
        misbehave("SABOTAGE_COPY");
    }
}

int ompi_mpi_init(int argc, char **argv, int requested, int *provided, _Bool again)
{
    int (*original)(int, char **, int, int *, _Bool) = dlsym(RTLD_NEXT, __func__);
    misbehave("SABOTAGE_INIT");
    return original(argc, argv, requested, provided, again);
}

void *opal_cuda_memcpy(void *to, const void *from, size_t size, void *convertor)
{
    void *(*original)(void *, const void *, size_t, void *) = dlsym(RTLD_NEXT, __func__);
    before_copy(to, from);
    return original(to, from, size, convertor);
}

void *opal_cuda_memcpy_sync(void *to, const void *from, size_t size)
{
    void *(*original)(void *, const void *, size_t) = dlsym(RTLD_NEXT, __func__);
    before_copy(to, from);
    return original(to, from, size);
}

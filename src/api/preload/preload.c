/* For LD_PRELOAD: makes MPIX_Query_cuda_support() return the plugin's verdict where there is one,
 * and what MPI itself says elsewhere. Nothing here runs until a program calls that function. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include "../ompi-cuda-aware.h"

typedef int query_function(void);

/* Set last, and once. */
static query_function *original;
static bool is_open_mpi;

struct search {
    int skip;
    char name[PATH_MAX];
};

static int copy_name(struct dl_phdr_info *object, size_t size, void *data)
{
    struct search *search = data;
    (void) size;
    if (search->skip-- > 0) {
        return 0;
    }
    snprintf(search->name, sizeof search->name, "%s", object->dlpi_name);
    return 1;
}

/* A handle that leads to MPI's own function, or null. Python loads libmpi locally, where RTLD_NEXT
 * does not look, and wheels rename it, so try every loaded library. dlopen inside the callback
 * could deadlock, hence one walk for each. The handle stays open, which keeps libmpi loaded. */
static void *find_mpi(query_function **query)
{
    Dl_info ours, theirs;
    dladdr(&original, &ours);
    for (int index = 0;; index++) {
        struct search search = {.skip = index};
        if (!dl_iterate_phdr(copy_name, &search)) {
            return NULL;
        }
        void *library = search.name[0] ? dlopen(search.name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (!library) {
            continue;
        }
        void *symbol = dlsym(library, "MPIX_Query_cuda_support");
        /* Asking for PMPI too passes over a second copy of this library. */
        if (symbol && dlsym(library, "PMPI_Initialized") && dladdr(symbol, &theirs) &&
            theirs.dli_fbase != ours.dli_fbase) {
            *query = (query_function *) symbol;
            return library;
        }
        dlclose(library);
    }
}

/* An executable may hold the live copy of one of libmpi's variables. */
static void *variable(void *library, const char *name)
{
    void *own = dlsym(library, name);
    void *global = own ? dlsym(RTLD_DEFAULT, name) : NULL;
    return global ? global : own;
}

/* Null while no MPI is loaded. The lock is held over no loader call, since a library's
 * constructor may be asking on another thread. */
static query_function *look_up(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    query_function *query = NULL;
    void *library = find_mpi(&query);
    if (library) {
        __typeof__(mpi) found = {
            .info_env = variable(library, "ompi_mpi_info_env"),
            .initialized = dlsym(library, "PMPI_Initialized"),
            .finalized = dlsym(library, "PMPI_Finalized"),
            .is_thread_main = dlsym(library, "PMPI_Is_thread_main"),
            .info_get_valuelen = dlsym(library, "PMPI_Info_get_valuelen"),
            .session_f2c = dlsym(library, "PMPI_Session_f2c"),
        };
        found.instances = found.session_f2c ? variable(library, "ompi_instance_count") : NULL;
        pthread_mutex_lock(&lock);
        if (!original) {
            mpi = found;
            is_open_mpi = mpi.info_env && mpi.finalized && mpi.is_thread_main && mpi.info_get_valuelen;
            __atomic_store_n(&original, query, __ATOMIC_RELEASE);
        }
        pthread_mutex_unlock(&lock);
    }
    /* Our failed look-ups are not the program's. */
    dlerror();
    return query;
}

__attribute__((visibility("default"))) int MPIX_Query_cuda_support(void)
{
    if (!__atomic_load_n(&original, __ATOMIC_ACQUIRE) && !look_up()) {
        return 0;
    }
    if (is_open_mpi && MPIX_Query_cuda_runtime_known(MPIX_CUDA_RUNTIME_SUPPORT)) {
        return MPIX_Query_cuda_runtime_support();
    }
    return original();
}

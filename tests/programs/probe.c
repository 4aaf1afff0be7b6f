/* Prints, on rank 0, all that the plugin publishes, one NAME=VALUE a line:
 *   mpi_t.support=1     each mpi_runtime_cuda_* control variable
 *   info.support=true   each such key of MPI_INFO_ENV
 *   mpix=1              MPIX_Query_cuda_support()
 *
 * Usage: probe [--thread-level single|multiple] [--context before|after|never] [--info-only]
 * The context is a CUDA context, made current before or after MPI_Init (default: before).
 * --info-only leaves MPI_T closed, which is quicker. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <mpi-ext.h>

static const char prefix[] = "mpi_runtime_cuda_";

/* The part of a name after the prefix, or NULL if it is not one of ours. */
static const char *ours(const char *name)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

/* Like a real application with a CPU fallback, this goes on when there is no GPU. */
static void make_context(void)
{
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    if (!cuda) {
        return;
    }
    int (*init)(unsigned) = dlsym(cuda, "cuInit");
    int (*retain)(void **, int) = dlsym(cuda, "cuDevicePrimaryCtxRetain");
    int (*set_current)(void *) = dlsym(cuda, "cuCtxSetCurrent");
    void *context;
    if (init && retain && set_current && init(0) == 0 && retain(&context, 0) == 0) {
        set_current(context);
    }
}

static void print_variable(int index)
{
    char name[256];
    int name_length = sizeof name, no_description = 0, verbosity, binding, scope, count;
    MPI_Datatype type;
    MPI_T_enum values;
    if (MPI_T_cvar_get_info(index, name, &name_length, &verbosity, &type, &values, NULL,
                            &no_description, &binding, &scope) != MPI_SUCCESS || !ours(name)) {
        return;
    }
    union {
        int number;
        char text[2048];
    } value = {0};
    MPI_T_cvar_handle handle;
    if (MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) != MPI_SUCCESS ||
        MPI_T_cvar_read(handle, &value) != MPI_SUCCESS) {
        fprintf(stderr, "probe: cannot read %s\n", name);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_T_cvar_handle_free(&handle);
    if (type == MPI_INT) {
        printf("mpi_t.%s=%d\n", ours(name), value.number);
    } else {
        printf("mpi_t.%s=%s\n", ours(name), value.text);
    }
}

static void print_variables(int thread_level)
{
    int count = 0;
    MPI_T_init_thread(thread_level, &thread_level);
    MPI_T_cvar_get_num(&count);
    for (int index = 0; index < count; index++) {
        print_variable(index);
    }
    MPI_T_finalize();
}

static void print_info_keys(void)
{
    int count;
    MPI_Info_get_nkeys(MPI_INFO_ENV, &count);
    for (int index = 0; index < count; index++) {
        char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
        int found;
        MPI_Info_get_nthkey(MPI_INFO_ENV, index, key);
        if (ours(key)) {
            MPI_Info_get(MPI_INFO_ENV, key, MPI_MAX_INFO_VAL, value, &found);
            printf("info.%s=%s\n", ours(key), value);
        }
    }
}

int main(int argc, char **argv)
{
    const char *level = "single", *context = "before";
    bool info_only = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--thread-level") == 0 && i + 1 < argc) {
            level = argv[++i];
        } else if (strcmp(argv[i], "--context") == 0 && i + 1 < argc) {
            context = argv[++i];
        } else if (strcmp(argv[i], "--info-only") == 0) {
            info_only = true;
        } else {
            fprintf(stderr, "probe: unknown option %s\n", argv[i]);
            return 2;
        }
    }

    int provided, rank;
    if (strcmp(context, "before") == 0) {
        make_context();
    }
    MPI_Init_thread(&argc, &argv, strcmp(level, "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    if (strcmp(context, "after") == 0) {
        make_context();
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        if (!info_only) {
            print_variables(provided);
        }
        print_info_keys();
        printf("mpix=%d\n", MPIX_Query_cuda_support());
        fflush(stdout);
    }
    MPI_Finalize();
    return 0;
}

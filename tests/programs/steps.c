/* Performs the steps named on the command line, in their order, and ends by printing "done".
 * Steps that read something print it on a line; only rank 0 prints. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int rank;
static int level = MPI_THREAD_MULTIPLE;

static void say(const char *name, const char *value)
{
    if (rank == 0) {
        printf("%s=%s\n", name, value);
        fflush(stdout);
    }
}

static MPI_T_cvar_handle handle_of(const char *suffix)
{
    char name[64];
    int index, count;
    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    snprintf(name, sizeof name, "mpi_runtime_cuda_%s", suffix);
    if (MPI_T_cvar_get_index(name, &index) == MPI_SUCCESS) {
        MPI_T_cvar_handle_alloc(index, NULL, &handle, &count);
    }
    return handle;
}

static void read_variables(void)
{
    char p2p[2048] = "absent", both[2100];
    int support = -1;
    MPI_T_cvar_handle text = handle_of("p2p"), number = handle_of("support");
    if (text != MPI_T_CVAR_HANDLE_NULL) {
        MPI_T_cvar_read(text, p2p);
        MPI_T_cvar_read(number, &support);
        MPI_T_cvar_handle_free(&text);
        MPI_T_cvar_handle_free(&number);
    }
    snprintf(both, sizeof both, "%d,%s", support, p2p);
    say("read", both);
}

static void forge(void)
{
    const int one = 1;
    int refused = MPI_T_cvar_write(handle_of("support"), &one) != MPI_SUCCESS &&
                  MPI_T_cvar_write(handle_of("p2p"), "yes") != MPI_SUCCESS;
    say("forge", refused ? "refused" : "accepted");
}

static void info(void)
{
    char value[MPI_MAX_INFO_VAL + 1] = "absent";
    int found;
    MPI_Info_get(MPI_INFO_ENV, "mpi_runtime_cuda_support", MPI_MAX_INFO_VAL, value, &found);
    say("info", value);
}

static pthread_t readers[8];
static atomic_int stop_reading;

/* Returns the number of reads that gave no valid answer. */
static void *keep_reading(void *handle)
{
    uintptr_t bad = 0;
    while (!stop_reading) {
        char value[2048];
        MPI_T_cvar_read(handle, value);
        bad += strcmp(value, "yes") != 0 && strcmp(value, "no") != 0 && strcmp(value, "unknown") != 0;
        usleep(20);
    }
    return (void *) bad;
}

static void start_readers(void)
{
    for (int i = 0; i < 8; i++) {
        pthread_create(&readers[i], NULL, keep_reading, handle_of("p2p"));
    }
}

static void join_readers(void)
{
    void *bad = NULL;
    stop_reading = 1;
    for (int i = 0; i < 8; i++) {
        void *own;
        pthread_join(readers[i], &own);
        bad = own ? own : bad;
    }
    say("readers", bad ? "torn" : "whole");
}

static void fork_and_exit(void)
{
    int status;
    if (fork() == 0) {
        _exit(0);
    }
    wait(&status);
    say("child", status == 0 ? "fine" : "failed");
}

static void break_stderr(void)
{
    int ends[2];
    if (pipe(ends) == 0) {
        dup2(ends[1], STDERR_FILENO);
        close(ends[0]);
    }
}

static void *device_memory(void)
{
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL), *context, *memory = NULL;
    ((int (*)(unsigned)) dlsym(cuda, "cuInit"))(0);
    ((int (*)(void **, int)) dlsym(cuda, "cuDevicePrimaryCtxRetain"))(&context, 0);
    ((int (*)(void *)) dlsym(cuda, "cuCtxSetCurrent"))(context);
    ((int (*)(void **, size_t)) dlsym(cuda, "cuMemAlloc_v2"))(&memory, 4096);
    return memory;
}

static void reduce(void *buffer)
{
    double sum[4];
    MPI_Allreduce(buffer, sum, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* Makes the page usable and goes on, as a language runtime's handler would. */
static void mend(int number, siginfo_t *fault, void *context)
{
    (void) number;
    (void) context;
    mprotect(fault->si_addr, 1, PROT_READ);
}

static void own_handler(void)
{
    struct sigaction action = {.sa_sigaction = mend, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
}

static struct sigaction earlier;

/* As a crash reporter does: lets the earlier handler run, then dies of the same signal. */
static void chain(int number, siginfo_t *fault, void *context)
{
    earlier.sa_sigaction(number, fault, context);
    signal(number, SIG_DFL);
    raise(number);
}

static void chaining_handler(int flags)
{
    struct sigaction action = {.sa_sigaction = chain, .sa_flags = SA_SIGINFO | flags};
    sigaction(SIGSEGV, &action, &earlier);
}

static void reduce_nonblocking(void *buffer)
{
    double sum[4];
    MPI_Request request;
    MPI_Iallreduce(buffer, sum, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void accumulate(void *buffer)
{
    const double one = 1;
    MPI_Win window;
    MPI_Win_create(buffer, sizeof one, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Accumulate(&one, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void touch(const volatile char *address)
{
    (void) *address;
}

static void init(void)
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

#define STEP(name, ...)              \
    if (strcmp(step, name) == 0) {   \
        __VA_ARGS__;                 \
        return 0;                    \
    }

static int perform(const char *step)
{
    int provided;
    STEP("init", init())
    STEP("plain-init", MPI_Init(NULL, NULL))
    STEP("finalize", MPI_Finalize())
    STEP("t-init", MPI_T_init_thread(level, &provided))
    STEP("t-finalize", MPI_T_finalize())
    STEP("read", read_variables())
    STEP("forge", forge())
    STEP("info", info())
    STEP("start-readers", start_readers())
    STEP("join-readers", join_readers())
    STEP("fork", fork_and_exit())
    STEP("close-stderr", close(STDERR_FILENO))
    STEP("break-stderr", break_stderr())
    STEP("context", device_memory())
    STEP("reduce-host", reduce((double[4]){0}))
    STEP("reduce-device", reduce(device_memory()))
    STEP("ireduce-device", reduce_nonblocking(device_memory()))
    STEP("accumulate-device", accumulate(device_memory()))
    STEP("chaining-handler", chaining_handler(0))
    STEP("one-shot-chaining-handler", chaining_handler(SA_RESETHAND))
    STEP("own-handler", own_handler())
    STEP("touch-guard-page", touch(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)))
    STEP("touch-unmapped", touch((char *) 16))
    STEP("raise", raise(SIGSEGV))
    STEP("loader-error", say("loader", dlerror() ? "error" : "clean"))
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    static MPI_Session session;
    STEP("session", MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session))
    STEP("session-finalize", MPI_Session_finalize(&session))
#endif
    return step[0] == '!' ? system(step + 1) : 2;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (perform(argv[i]) != 0) {
            fprintf(stderr, "steps: cannot do %s\n", argv[i]);
            return 2;
        }
    }
    if (rank == 0) {
        puts("done");
    }
    return 0;
}

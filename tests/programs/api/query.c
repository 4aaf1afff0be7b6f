/* Asks the header at each stage of a program's life. Prints one line a stage:
 *   before=unknown,unknown,...   the nine classes, in the header's order
 * and then the details at that stage:
 *   before-details=REASON MEMORY USES   the kinds of memory that work, and how each FUNCTION does
 *
 * Usage: query world|late|threads|racing|session [FUNCTION]...
 *   late     asks only after MPI_Finalize
 *   threads  many threads ask together, at MPI_THREAD_FUNNELED
 *   racing   they ask without pause while MPI_Init_thread runs */
#include <ompi-cuda-aware.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 8 };

static atomic_bool started;
static char **functions;

static const char *word(MPIX_Cuda_runtime_class operations)
{
    if (MPIX_Query_cuda_runtime_class(operations)) {
        return "yes";
    }
    return MPIX_Query_cuda_runtime_known(operations) ? "no" : "unknown";
}

static void print_details(const char *stage)
{
    static const char *const kinds[] = {"plain", "pool", "vmm", "managed", "no-such-kind"};
    int count = 0;
    printf("%s-details=%s ", stage, MPIX_Query_cuda_runtime_reason());
    for (int kind = 0; kind < 5; kind++) {
        if (MPIX_Query_cuda_runtime_memory(kind)) {
            printf("%s%s", count++ ? "," : "", kinds[kind]);
        }
    }
    printf("%s", count ? "" : "none");
    for (char **name = functions; *name; name++) {
        const int any = MPIX_Query_cuda_runtime_function(*name, MPIX_CUDA_RUNTIME_ANY_USE);
        const int basic = MPIX_Query_cuda_runtime_function(*name, MPIX_CUDA_RUNTIME_BASIC_USE);
        printf(" %s", basic ? any ? "any" : "basic" : any ? "any-but-not-basic" : "-");
    }
    if (MPIX_Query_cuda_runtime_function(NULL, MPIX_CUDA_RUNTIME_BASIC_USE) ||
        MPIX_Query_cuda_runtime_function("MPI_Send", 33)) {
        printf(" yes-to-nonsense");
    }
    putchar('\n');
}

static void print(const char *stage)
{
    flockfile(stdout);
    printf("%s=", stage);
    for (int index = MPIX_CUDA_RUNTIME_SUPPORT; index <= MPIX_CUDA_RUNTIME_IO; index++) {
        printf("%s%c", word(index), index < MPIX_CUDA_RUNTIME_IO ? ',' : '\n');
    }
    print_details(stage);
    funlockfile(stdout);
}

static void *ask(void *unused)
{
    while (!started) {
        MPIX_Query_cuda_runtime_support();
        MPIX_Query_cuda_runtime_reason();
        sched_yield();
    }
    for (int round = 0; round < 1000; round++) {
        word(round % (MPIX_CUDA_RUNTIME_IO + 1));
        MPIX_Query_cuda_runtime_reason();
    }
    print("during");
    return unused;
}

static void with_threads(int racing)
{
    pthread_t threads[THREADS];
    const int count = racing ? 1 : THREADS;
    int level;
    if (!racing) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    }
    for (int index = 0; index < count; index++) {
        pthread_create(&threads[index], NULL, ask, NULL);
    }
    if (racing) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    }
    started = 1;
    for (int index = 0; index < count; index++) {
        pthread_join(threads[index], NULL);
    }
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "world";
    functions = argv + (argc > 1 ? 2 : 1);
    print("before");
    if (strcmp(mode, "threads") == 0 || strcmp(mode, "racing") == 0) {
        with_threads(strcmp(mode, "racing") == 0);
#ifdef MPI_SESSION_NULL
    } else if (strcmp(mode, "session") == 0) {
        MPI_Session session;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        print("during");
        MPI_Session_finalize(&session);
#endif
    } else {
        MPI_Init(NULL, NULL);
        if (strcmp(mode, "late") != 0) {
            print("during");
            printf("support=%d\n", MPIX_Query_cuda_runtime_support());
            printf("no-such-class=%s,%s\n", word(-1), word(MPIX_CUDA_RUNTIME_IO + 1));
        }
        MPI_Finalize();
    }
    print("after");
    return 0;
}

/* Shows that MPI calls give the same bytes on device memory as on host memory.
 *
 * Usage: mpirun -n N cases [OPTION]... [CASE]...
 * A CASE is a name such as coll/bcast, or a group such as coll; ^CASE leaves one out. With none, all
 * run but those that need a particular launch.
 *
 *   --list                prints the names
 *   --memory KIND         plain (default), pool, vmm, managed, pinned or host
 *   --context WHEN        before (default) or after MPI_Init; `created` makes it with cuCtxCreate,
 *                         `none` leaves no context current, and `reset` resets the GPU after each case
 *   --gpus N              spreads each rank's buffers over N GPUs
 *   --start HOW           init (default), multiple, session, or spawn, which adds one rank
 *   --counts A,B,...      elements in a message; 0,3,1500 by default
 *   --seeds N             random datatypes to try; 100 by default
 *   --sample N            runs about one variant in N, and at least one of each case
 *   --variant TEXT        runs only the variants whose description has that text, or with ^TEXT lacks it
 *   --repeats N           for the cases that measure
 *   --verbose             names each run before it starts
 *
 * Rank 0 prints "ok CASE" or "FAILED CASE", and at last a summary. The exit status is 1 on failure. */
#include "cases.h"

#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

struct variant variant;
MPI_Comm world, halves = MPI_COMM_NULL;
int rank, ranks, left, right;
long repeats = 100;

static struct test_case cases[128];
static int case_count;

static enum memory memory = PLAIN;
static const char *context = "before", *start = "init", *wanted_variant = "";
static int gpus = 1, seeds = 100, sample = 1, counts[8] = {0, 3, 1500}, count_count = 3;
static bool list, verbose;

static char running[256];
static int failures;
static long runs;

void add_case(struct test_case test_case)
{
    if (case_count == LENGTH(cases)) {
        abort();
    }
    cases[case_count++] = test_case;
}

void fail(const char *format, ...)
{
    enum { REPORTS_PER_CASE = 3 };
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (failures++ < REPORTS_PER_CASE) {
        fprintf(stderr, "rank %d: %s: %s\n", rank, running, text);
    }
}

static struct sigaction earlier_handlers[NSIG];

static void name_the_run(int signal)
{
    char text[320];
    snprintf(text, sizeof text, "rank %d: signal %d in %s\n", rank, signal, running);
    fputs(text, stderr);
    sigaction(signal, &earlier_handlers[signal], NULL);
    /* A fault comes again by itself, with its address. */
    if (signal != SIGSEGV) {
        raise(signal);
    }
}

static void run_once(const struct test_case *test, enum purpose purpose, enum role on_device)
{
    if (verbose && rank == 0) {
        puts(running);
    }
    void *before = current_context();
    struct variant chosen = variant;
    begin_run(purpose, on_device, memory);
    test->run();
    end_run();
    variant = chosen;
    /* Open MPI's own CUDA support gives a context to a thread that has none. */
    EXPECT(!before || current_context() == before);
}

/* Takes the next digit of a variant's number, if the case varies that way. */
static int choose(int *number, bool varies, int choices)
{
    choices = varies ? choices : 1;
    int choice = *number % choices;
    *number /= choices;
    return choice;
}

/* Sets `variant`, and says whether the case has one of that number. */
static bool select_variant(const struct test_case *test, int number)
{
    static const char *const forms[] = {"blocking", "nonblocking", "persistent"};
    variant.shape = &shapes[choose(&number, test->traits & SHAPES, LENGTH(shapes))];
    variant.type = variant.shape->type;
    variant.count = counts[count_count - 1 - choose(&number, test->traits & COUNTS, count_count)];
    variant.form = choose(&number, test->traits & FORMS, LENGTH(forms));
    variant.seed = choose(&number, test->traits & SEEDS, seeds);
    /* No call on an inter-communicator is in place. */
    bool can_be_in_place = test->traits & IN_PLACE, can_be_inter = test->traits & INTER && ranks > 1;
    int mode = choose(&number, true, 1 + can_be_in_place + can_be_inter);
    variant.in_place = can_be_in_place && mode == 1;
    variant.inter = mode > 0 && !variant.in_place;
    snprintf(running, sizeof running, "%s [%s count=%d %s %s seed=%d]", test->name, variant.shape->name,
             variant.count, forms[variant.form], variant.inter ? "inter" : variant.in_place ? "in-place" : "intra",
             variant.seed);
    return number == 0;
}

/* Scrambled, since every Nth number would always meet the same shape or form. */
static bool is_sampled(const struct test_case *test, int number)
{
    uint32_t mixed = (number + 1000 * (test - cases)) * 2654435761u;
    mixed = (mixed ^ mixed >> 15) * 2246822519u;
    return number == 0 || (mixed >> 16) % sample == 0;
}

static void run_variant(const struct test_case *test)
{
    const struct {
        const char *name;
        enum role on_device;
    } placements[] = {
        {"all", IN_OUT}, {"inputs", INPUT}, {"outputs", OUTPUT}, {"odd ranks", rank % 2 ? IN_OUT : ALWAYS_HOST},
    };
    char *end = running + strlen(running);
    bool has_control = !(test->traits & NO_CONTROL);
    if (has_control) {
        strcpy(end, " on the host");
        run_once(test, CONTROL, ALWAYS_HOST);
    }
    /* Every variant has all buffers on the device, and then one of the mixes in turn. */
    static int turn;
    for (int i = 0; i < (has_control ? 2 : 1); i++) {
        int placement = i ? 1 + (turn + turn / 5) % 3 : 0;
        sprintf(end, " with %s on the device", placements[placement].name);
        run_once(test, has_control ? COMPARED : ALONE, placements[placement].on_device);
        runs++;
    }
    turn++;
}

static bool run_case(const struct test_case *test)
{
    failures = 0;
    for (int number = 0; select_variant(test, number); number++) {
        bool is_wanted = *wanted_variant == '^' ? !strstr(running, wanted_variant + 1) : !!strstr(running, wanted_variant);
        if (is_wanted && is_sampled(test, number)) {
            run_variant(test);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, world);
    if (rank == 0) {
        printf("%s %s\n", failures ? "FAILED" : "ok", test->name);
    }
    return failures == 0;
}

static bool is_named(const struct test_case *test, const char *name)
{
    size_t length = strlen(name);
    return strncmp(test->name, name, length) == 0 && (!test->name[length] || test->name[length] == '/');
}

static bool is_selected(const struct test_case *test, char **names)
{
    bool any_named = false, named = false;
    for (; *names; names++) {
        if (**names != '^') {
            any_named = true;
            named |= is_named(test, *names);
        } else if (is_named(test, *names + 1)) {
            return false;
        }
    }
    return any_named ? named : !(test->traits & ON_REQUEST);
}

static int index_of(const char *word, const char *const *choices)
{
    for (int i = 0; choices[i]; i++) {
        if (strcmp(word, choices[i]) == 0) {
            return i;
        }
    }
    fprintf(stderr, "cases: no such value: %s\n", word);
    exit(2);
}

#define ONE_OF(word, ...) index_of(word, (const char *const[]){__VA_ARGS__, NULL})

static void read_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"list", 0, NULL, 'l'},    {"memory", 1, NULL, 'm'},  {"context", 1, NULL, 'x'}, {"gpus", 1, NULL, 'g'},
        {"start", 1, NULL, 't'},   {"counts", 1, NULL, 'c'},  {"seeds", 1, NULL, 'e'},   {"sample", 1, NULL, 's'},
        {"variant", 1, NULL, 'a'}, {"repeats", 1, NULL, 'r'}, {"verbose", 0, NULL, 'v'}, {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'l': list = true; break;
        case 'm': memory = ONE_OF(optarg, "host", "pinned", "plain", "pool", "vmm", "managed"); break;
        case 'x': ONE_OF(context = optarg, "before", "after", "created", "none", "reset"); break;
        case 't': ONE_OF(start = optarg, "init", "multiple", "session", "spawn"); break;
        case 'c': count_count = sscanf(optarg, "%d,%d,%d,%d", counts, counts + 1, counts + 2, counts + 3); break;
        case 'g': gpus = atoi(optarg); break;
        case 'e': seeds = atoi(optarg); break;
        case 's': sample = atoi(optarg); break;
        case 'a': wanted_variant = optarg; break;
        case 'r': repeats = atol(optarg); break;
        case 'v': verbose = true; break;
        default: exit(2);
        }
    }
    for (char **name = argv + optind; *name; name++) {
        int found = 0;
        for (int i = 0; i < case_count; i++) {
            found += is_named(&cases[i], *name + (**name == '^'));
        }
        if (!found) {
            fprintf(stderr, "cases: no such case: %s\n", *name);
            exit(2);
        }
    }
}

#ifdef HAS_SESSIONS
static MPI_Session session = MPI_SESSION_NULL;
#endif
static MPI_Comm family = MPI_COMM_NULL;

static void start_mpi(char **argv)
{
    if (strcmp(start, "session") == 0) {
#ifdef HAS_SESSIONS
        MPI_Group everybody;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &everybody);
        MPI_Comm_create_from_group(everybody, "cases", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &world);
        MPI_Group_free(&everybody);
        return;
#else
        fputs("cases: this MPI has no Sessions\n", stderr);
        exit(2);
#endif
    }
    int level;
    MPI_Init_thread(NULL, NULL, strcmp(start, "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    if (strcmp(start, "spawn") != 0) {
        MPI_Comm_dup(MPI_COMM_WORLD, &world);
        return;
    }
    MPI_Comm_get_parent(&family);
    bool is_child = family != MPI_COMM_NULL;
    if (!is_child) {
        MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &family, MPI_ERRCODES_IGNORE);
    }
    MPI_Intercomm_merge(family, is_child, &world);
}

static void finish_mpi(void)
{
    free_shapes();
    free_topologies();
    if (halves != MPI_COMM_NULL) {
        MPI_Comm_free(&halves);
    }
    MPI_Comm_free(&world);
    if (family != MPI_COMM_NULL) {
        MPI_Comm_disconnect(&family);
    }
#ifdef HAS_SESSIONS
    if (session != MPI_SESSION_NULL) {
        MPI_Session_finalize(&session);
        return;
    }
#endif
    MPI_Finalize();
}

static void start_cuda(void)
{
    if (memory != HOST) {
        start_gpus(gpus, strcmp(context, "created") != 0, strcmp(context, "none") != 0);
    }
}

static void meet_the_others(void)
{
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);
    if (ranks > MAX_RANKS) {
        MPI_Abort(world, 2);
    }
    left = (rank + ranks - 1) % ranks;
    right = (rank + 1) % ranks;
    if (ranks > 1) {
        MPI_Comm half;
        MPI_Comm_split(world, rank % 2, rank, &half);
        MPI_Intercomm_create(half, 0, world, 1 - rank % 2, 0, &halves);
        MPI_Comm_free(&half);
    }
}

int main(int argc, char **argv)
{
    setlinebuf(stdout);
    read_options(argc, argv);
    for (int i = 0; list && i < case_count; i++) {
        puts(cases[i].name);
    }
    if (list) {
        return 0;
    }
    bool late = strcmp(context, "after") == 0;
    if (late) {
        start_mpi(argv);
    }
    start_cuda();
    if (!late) {
        start_mpi(argv);
    }
    meet_the_others();
    commit_shapes();
    const int fatal_signals[] = {SIGSEGV, SIGABRT, SIGTERM};
    for (int i = 0; i < LENGTH(fatal_signals); i++) {
        struct sigaction action = {.sa_handler = name_the_run};
        sigaction(fatal_signals[i], &action, &earlier_handlers[fatal_signals[i]]);
    }

    int passed = 0, failed = 0;
    bool resets = strcmp(context, "reset") == 0;
    for (int i = 0; i < case_count; i++) {
        if (!is_selected(&cases[i], argv + optind)) {
            continue;
        }
        if (resets && passed + failed > 0) {
            start_cuda();
        }
        *(run_case(&cases[i]) ? &passed : &failed) += 1;
        if (resets) {
            reset_gpus();
        }
    }
    strcpy(running, "the shutdown");
    MPI_Allreduce(MPI_IN_PLACE, &control_digest, 1, MPI_UINT64_T, MPI_SUM, world);
    if (rank == 0) {
        printf("passed=%d\nfailed=%d\nruns=%ld\nhost_digest=%llu\n", passed, failed, runs,
               (unsigned long long)control_digest);
    }
    finish_mpi();
    return failed > 0;
}

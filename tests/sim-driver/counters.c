/* What tests use to look inside the driver: call counters, and calls that fail on request. */
#include "queue.h"

#include <stdio.h>
#include <string.h>

/* The linker gathers the counter of each ENTER between these. */
extern struct counter __start_call_counters[], __stop_call_counters[];

static char failing[64];
static _Atomic long calls_before_failure;

static bool goes_by(const struct counter *counter, const char *name)
{
    static const char *const groups[GROUPS] = {"other", "copy", "query", "pin", "wait"};
    return strcmp(name, counter->function) == 0 || strcmp(name, groups[counter->group]) == 0 ||
           strcmp(name, "all") == 0;
}

int count_call(struct counter *counter)
{
    counter->calls++;
    if (!failing[0] || !goes_by(counter, failing) || calls_before_failure-- > 0) {
        return SUCCESS;
    }
    /* A wait fails because the work did. */
    if (counter->group == WAIT) {
        discard_pending();
    }
    return counter->group == PIN || strstr(counter->function, "Alloc") ? OUT_OF_MEMORY : UNKNOWN;
}

/* How often this process has called a function or a group of them; -1 for an unknown name. */
EXPORTED long sim_cuda_calls(const char *name)
{
    long calls = 0;
    bool known = false;
    for (struct counter *counter = __start_call_counters; counter != __stop_call_counters; counter++) {
        if (goes_by(counter, name)) {
            calls += counter->calls;
            known = true;
        }
    }
    return known ? calls : -1;
}

/* Takes NAME[:N] as SIM_CUDA_FAIL does, counting from now; NULL or "" ends the failures. No other
 * thread may be in the driver meanwhile. */
EXPORTED void sim_cuda_fail(const char *request)
{
    long first = 1;
    failing[0] = '\0';
    sscanf(request ? request : "", "%63[^:]:%ld", failing, &first);
    calls_before_failure = first - 1;
    if (failing[0] && sim_cuda_calls(failing) < 0) {
        fprintf(stderr, "simulated driver: no function or group is called %s\n", failing);
        abort();
    }
}

__attribute__((constructor)) static void read_failures(void) { sim_cuda_fail(getenv("SIM_CUDA_FAIL")); }

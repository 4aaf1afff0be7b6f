/* Reductions. The dense shape takes MPI_SUM, and the others a user op. */
#include "cases.h"

#define EVERY_WAY (SHAPES | COUNTS | FORMS | IN_PLACE | INTER)

/* Each unsigned int is a function a * x + b on 16 bits. Composing them is associative, and does not
 * commute. */
static unsigned compose(unsigned f, unsigned g)
{
    unsigned factor = f >> 16 | 1;
    return factor * (g >> 16 | 1) << 16 | ((factor * (g & 0xffff) + f) & 0xffff);
}

static unsigned add(unsigned a, unsigned b) { return a + b; }

static void apply(unsigned (*function)(unsigned, unsigned), const char *in, char *in_out, int count)
{
    const struct shape *shape = variant.shape;
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < shape->length; j++) {
            MPI_Aint at = i * shape->extent + shape->offsets[j];
            *(unsigned *)(in_out + at) = function(*(const unsigned *)(in + at), *(unsigned *)(in_out + at));
        }
    }
}

/* A user op may compare the handle that it is given with its own. */
static void user_sum(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    EXPECT(*type == variant.type);
    apply(add, in, in_out, *count);
}

static void user_composition(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    EXPECT(*type == variant.type);
    apply(compose, in, in_out, *count);
}

static MPI_Op operation_that(bool commutes)
{
    static MPI_Op sum, composition;
    if (!sum) {
        MPI_Op_create(user_sum, true, &sum);
        MPI_Op_create(user_composition, false, &composition);
    }
    if (variant.type == MPI_DOUBLE_INT) {
        return MPI_MAXLOC;
    }
    return variant.type == MPI_UNSIGNED ? MPI_SUM : commutes ? sum : composition;
}

static MPI_Op operation(void) { return operation_that(strcmp(variant.shape->name, "strided") != 0); }

/* Open MPI's ring Allreduce overruns the heap for a type with a lower bound, from about 4 kB
 * (4.1.6 coll_base_allreduce.c), so such types stay below that. */
static int safe_count(void)
{
    enum { LIMIT = 40 };
    return variant.shape->lower_bound && variant.count > LIMIT ? LIMIT : variant.count;
}

CASE(reduce, reduce, EVERY_WAY)
{
    struct team team = my_team();
    int count = safe_count();
    char *from = team.is_root && variant.in_place ? MPI_IN_PLACE : team.is_leaf ? elements(INPUT, count) : NULL;
    char *to = team.is_root ? elements(OUTPUT, count) : NULL;
    /* With an op that commutes, Ireduce too overruns the heap (4.1.6 nbc_ireduce.c). */
    MPI_Op op = variant.form != BLOCKING && variant.shape->lower_bound ? operation_that(false) : operation();
    COLLECTIVE(Reduce, Ireduce, from, to, count, variant.type, op, team.root, team.comm);
}

CASE(reduce, allreduce, EVERY_WAY)
{
    int count = safe_count();
    char *from = input_unless_in_place(count), *to = elements(OUTPUT, count);
    COLLECTIVE(Allreduce, Iallreduce, from, to, count, variant.type, operation(), my_team().comm);
}

CASE(reduce, scan, EVERY_WAY & ~INTER)
{
    int count = safe_count();
    char *from = input_unless_in_place(count), *to = elements(OUTPUT, count);
    COLLECTIVE(Scan, Iscan, from, to, count, variant.type, operation(), world);
}

CASE(reduce, exscan, EVERY_WAY & ~INTER)
{
    int count = safe_count();
    char *from = input_unless_in_place(count), *to = elements(OUTPUT, count);
    COLLECTIVE(Exscan, Iexscan, from, to, count, variant.type, operation(), world);
}

/* In place, what lies past the rank's own block is undefined afterwards. */
static char *scatter_output(int mine, int total)
{
    if (!variant.in_place) {
        return elements(OUTPUT, mine);
    }
    MPI_Aint lower_bound, extent;
    MPI_Type_get_extent(variant.type, &lower_bound, &extent);
    char *to = elements(OUTPUT, total);
    leave_uncompared(to + lower_bound + mine * extent, (total - mine) * extent);
    return to;
}

/* Both groups of an inter-communicator must give vectors of one length. */
CASE(reduce, reduce_scatter_block, EVERY_WAY)
{
    struct team team = my_team();
    int mine = safe_count() * (variant.inter ? team.peers : 1), total = mine * team.size;
    char *from = input_unless_in_place(total), *to = scatter_output(mine, total);
    COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, from, to, mine, variant.type, operation(), team.comm);
}

CASE(reduce, reduce_scatter, EVERY_WAY)
{
    struct team team = my_team();
    int total = safe_count() * ranks, counts[MAX_RANKS];
    for (int i = 0, rest = total; i < team.size; rest -= counts[i++]) {
        counts[i] = i == team.size - 1 ? rest : i == 1 ? 0 : rest / 3;
    }
    char *from = input_unless_in_place(total), *to = scatter_output(counts[team.rank], total);
    COLLECTIVE(Reduce_scatter, Ireduce_scatter, from, to, counts, variant.type, operation(), team.comm);
}

CASE(reduce, local, SHAPES | COUNTS)
{
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count);
    /* It needs MPI_COMM_SELF, and crashes in a job that has only Sessions (5.0.10 reduce_local.c). */
    int has_comm_self;
    MPI_Initialized(&has_comm_self);
    if (has_comm_self) {
        MPI_Reduce_local(from, to, variant.count, variant.type, operation());
    }
}

/* A predefined type with padding. */
CASE(reduce, maxloc, COUNTS | FORMS | IN_PLACE)
{
    variant.type = MPI_DOUBLE_INT;
    void (*const reductions[])(void) = {reduce_reduce, reduce_allreduce, reduce_scan, reduce_reduce_scatter_block,
                                        reduce_reduce_scatter, reduce_local};
    for (int i = 0; i < LENGTH(reductions); i++) {
        reductions[i]();
        record_buffers();
    }
}

/* The op may be freed while the call is under way. */
CASE(reduce, freed_op, COUNTS)
{
    MPI_Op op;
    MPI_Request request;
    MPI_Op_create(user_sum, true, &op);
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count);
    MPI_Iallreduce(from, to, variant.count, variant.type, op, world, &request);
    MPI_Op_free(&op);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

CASE(reduce, large, FORMS | IN_PLACE)
{
    variant.count = 300001;
    reduce_allreduce();
}

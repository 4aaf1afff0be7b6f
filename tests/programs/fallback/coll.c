/* Collectives that only move data. Arguments that do not count on a rank are null there. */
#include "cases.h"

#define EVERY_WAY (SHAPES | COUNTS | FORMS | IN_PLACE | INTER)

static char *elements_if(bool needed, enum role role, size_t count) { return needed ? elements(role, count) : NULL; }

/* The buffer of a rank's own block, which the root of an in-place call does without. */
static char *own_block(struct team team, enum role role, int count)
{
    return variant.in_place && team.is_root ? MPI_IN_PLACE : elements_if(team.is_leaf, role, count);
}

CASE(coll, bcast, EVERY_WAY & ~IN_PLACE)
{
    struct team team = my_team();
    char *data = elements_if(team.is_root || team.is_leaf, team.is_root ? INPUT : OUTPUT, variant.count);
    COLLECTIVE(Bcast, Ibcast, data, variant.count, variant.type, team.root, team.comm);
}

CASE(coll, gather, EVERY_WAY)
{
    struct team team = my_team();
    char *from = own_block(team, INPUT, variant.count);
    char *to = elements_if(team.is_root, OUTPUT, variant.count * team.peers);
    COLLECTIVE(Gather, Igather, from, variant.count, variant.type, to, variant.count, variant.type, team.root,
               team.comm);
}

CASE(coll, gatherv, EVERY_WAY)
{
    struct team team = my_team();
    struct layout all = uneven_layout(0, team.peers);
    int mine = uneven_count(team.rank);
    char *from = own_block(team, INPUT, mine), *to = elements_if(team.is_root, OUTPUT, all.total);
    COLLECTIVE(Gatherv, Igatherv, from, mine, variant.type, to, to ? all.counts : NULL,
               to ? all.displacements : NULL, variant.type, team.root, team.comm);
}

CASE(coll, scatter, EVERY_WAY)
{
    struct team team = my_team();
    char *from = elements_if(team.is_root, INPUT, variant.count * team.peers);
    char *to = own_block(team, OUTPUT, variant.count);
    COLLECTIVE(Scatter, Iscatter, from, variant.count, variant.type, to, variant.count, variant.type, team.root,
               team.comm);
}

CASE(coll, scatterv, EVERY_WAY)
{
    struct team team = my_team();
    struct layout all = uneven_layout(0, team.peers);
    int mine = uneven_count(team.rank);
    char *from = elements_if(team.is_root, INPUT, all.total), *to = own_block(team, OUTPUT, mine);
    COLLECTIVE(Scatterv, Iscatterv, from, from ? all.counts : NULL, from ? all.displacements : NULL, variant.type,
               to, mine, variant.type, team.root, team.comm);
}

CASE(coll, allgather, EVERY_WAY)
{
    struct team team = my_team();
    char *from = input_unless_in_place(variant.count), *to = elements(OUTPUT, variant.count * team.peers);
    COLLECTIVE(Allgather, Iallgather, from, variant.count, variant.in_place ? MPI_DATATYPE_NULL : variant.type, to,
               variant.count, variant.type, team.comm);
}

CASE(coll, allgatherv, EVERY_WAY)
{
    struct team team = my_team();
    struct layout all = uneven_layout(0, team.peers);
    int mine = uneven_count(team.rank);
    char *from = input_unless_in_place(mine), *to = elements(OUTPUT, all.total);
    COLLECTIVE(Allgatherv, Iallgatherv, from, mine, variant.type, to, all.counts, all.displacements, variant.type,
               team.comm);
}

CASE(coll, alltoall, EVERY_WAY)
{
    struct team team = my_team();
    char *from = input_unless_in_place(variant.count * team.peers);
    char *to = elements(OUTPUT, variant.count * team.peers);
    COLLECTIVE(Alltoall, Ialltoall, from, variant.count, variant.type, to, variant.count, variant.type, team.comm);
}

/* The two sides have different types for the same data. */
CASE(coll, alltoall_to_dense, SHAPES | COUNTS | FORMS)
{
    int length = variant.count * variant.shape->length;
    char *from = elements(INPUT, variant.count * ranks), *to = new_buffer(OUTPUT, length * ranks, MPI_UNSIGNED);
    COLLECTIVE(Alltoall, Ialltoall, from, variant.count, variant.type, to, length, MPI_UNSIGNED, world);
}

/* In place, 4.0's Alltoallv and Alltoallw overrun the heap for a type with a lower bound (seen on 4.0.5). */
static bool overruns_on_the_host(void)
{
    bool is_4_0 = OMPI_MAJOR_VERSION == 4 && OMPI_MINOR_VERSION == 0;
    return is_4_0 && variant.in_place && variant.form == BLOCKING && variant.shape->lower_bound;
}

CASE(coll, alltoallv, EVERY_WAY)
{
    if (overruns_on_the_host()) {
        return;
    }
    struct team team = my_team();
    struct layout all = uneven_layout(team.rank, team.peers);
    char *from = input_unless_in_place(all.total), *to = elements(OUTPUT, all.total);
    COLLECTIVE(Alltoallv, Ialltoallv, from, variant.in_place ? NULL : all.counts,
               variant.in_place ? NULL : all.displacements, variant.type, to, all.counts, all.displacements,
               variant.type, team.comm);
}

/* Every other block is dense. */
CASE(coll, alltoallw, EVERY_WAY)
{
    if (overruns_on_the_host()) {
        return;
    }
    struct team team = my_team();
    struct layout all = uneven_layout(team.rank, team.peers);
    MPI_Datatype types[MAX_RANKS];
    for (int i = 0; i < team.peers; i++) {
        bool dense = (team.rank + i) % 2;
        types[i] = dense ? MPI_UNSIGNED : variant.type;
        all.displacements[i] = all.displacements[i] * variant.shape->extent + dense * variant.shape->lower_bound;
    }
    /* coll/self takes these bytes for elements (4.1.6 coll_self_alltoallw.c). */
    all.displacements[0] *= ranks > 1;
    char *from = input_unless_in_place(all.total), *to = elements(OUTPUT, all.total);
    COLLECTIVE(Alltoallw, Ialltoallw, from, all.counts, all.displacements, types, to, all.counts,
               all.displacements, types, team.comm);
}

/* Several are under way at once, on a type that the program has freed. */
CASE(coll, overlapping, SHAPES | COUNTS)
{
    enum { AT_ONCE = 4 };
    MPI_Request requests[AT_ONCE];
    MPI_Datatype type;
    MPI_Type_dup(variant.type, &type);
    for (int i = 0; i < AT_ONCE; i++) {
        char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count * ranks);
        MPI_Iallgather(from, variant.count, type, to, variant.count, type, world, &requests[i]);
    }
    MPI_Type_free(&type);
    for (int i = AT_ONCE - 1; i >= 0; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
}

/* While a broadcast into the even elements is under way, a receive fills the odd ones. */
CASE(coll, gaps_belong_to_others, COUNTS)
{
    MPI_Datatype alternate;
    MPI_Type_vector(variant.count, 1, 2, MPI_UNSIGNED, &alternate);
    MPI_Type_commit(&alternate);
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, 2 * variant.count);
    MPI_Request request;
    if (rank != 0) {
        MPI_Ibcast(to, 1, alternate, 0, world, &request);
    }
    MPI_Sendrecv(from, variant.count, MPI_UNSIGNED, right, 0, to + sizeof(unsigned), 1, alternate, left, 0, world,
                 MPI_STATUS_IGNORE);
    if (rank == 0) {
        MPI_Ibcast(to, 1, alternate, 0, world, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&alternate);
}

CASE(coll, large, FORMS)
{
    variant.count = 70001;
    coll_bcast();
    coll_alltoall();
}

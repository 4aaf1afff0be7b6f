/* Neighbourhood collectives. */
#include "cases.h"

struct neighborhood {
    MPI_Comm comm;
    int sources, destinations;
};

/* A line, whose ends have MPI_PROC_NULL for a neighbour. */
static struct neighborhood line(void)
{
    struct neighborhood made = {.sources = 2, .destinations = 2};
    MPI_Cart_create(world, 1, &ranks, (int[]){false}, false, &made.comm);
    return made;
}

/* Each rank sends to all later ones, so it has more of one kind of neighbour than of the other. */
static struct neighborhood cascade(void)
{
    int everybody[MAX_RANKS + 1], weights[MAX_RANKS];
    for (int i = 0; i < ranks; i++) {
        everybody[i] = i;
        weights[i] = 1;
    }
    struct neighborhood made = {.sources = rank, .destinations = ranks - 1 - rank};
    MPI_Dist_graph_create_adjacent(world, made.sources, everybody, weights, made.destinations, everybody + rank + 1,
                                   weights, MPI_INFO_NULL, false, &made.comm);
    return made;
}

static struct neighborhood star(void)
{
    int ends[MAX_RANKS], edges[2 * MAX_RANKS] = {0};
    for (int i = 0; i < ranks; i++) {
        ends[i] = ranks - 1 + i;
        edges[i] = i + 1 < ranks ? i + 1 : 0;
    }
    int degree = rank ? 1 : ranks - 1;
    struct neighborhood made = {.sources = degree, .destinations = degree};
    MPI_Graph_create(world, ranks, ends, edges, false, &made.comm);
    return made;
}

/* Making a communicator takes far longer than a case, so these are kept. */
static struct neighborhood all[3];

/* Where one that reaches a spawned job is left, 4.1's MPI_Finalize writes to ranks that have gone. */
void free_topologies(void)
{
    for (int i = 0; i < LENGTH(all) && all[i].comm; i++) {
        MPI_Comm_free(&all[i].comm);
    }
}

static void on_each_topology(void (*call)(struct neighborhood))
{
    if (!all[0].comm) {
        all[0] = line();
        all[1] = cascade();
        all[2] = star();
    }
    for (int i = 0; i < LENGTH(all); i++) {
        call(all[i]);
        record_buffers();
    }
}

/* Blocks of one length in reverse order, with room between them. */
static struct layout spread(int blocks)
{
    struct layout layout = {.total = blocks * (variant.count + 1)};
    for (int i = 0; i < blocks; i++) {
        layout.counts[i] = variant.count;
        layout.displacements[i] = (blocks - 1 - i) * (variant.count + 1) + 1;
    }
    return layout;
}

static void allgather(struct neighborhood near)
{
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count * near.sources);
    COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, from, variant.count, variant.type, to, variant.count,
               variant.type, near.comm);
}

static void allgatherv(struct neighborhood near)
{
    struct layout in = spread(near.sources);
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, in.total);
    COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, from, variant.count, variant.type, to, in.counts,
               in.displacements, variant.type, near.comm);
}

static void alltoall(struct neighborhood near)
{
    char *from = elements(INPUT, variant.count * near.destinations);
    char *to = elements(OUTPUT, variant.count * near.sources);
    COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, from, variant.count, variant.type, to, variant.count,
               variant.type, near.comm);
}

static void alltoallv(struct neighborhood near)
{
    struct layout out = spread(near.destinations), in = spread(near.sources);
    char *from = elements(INPUT, out.total), *to = elements(OUTPUT, in.total);
    COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, from, out.counts, out.displacements, variant.type, to,
               in.counts, in.displacements, variant.type, near.comm);
}

/* Each block is an allocation of its own, addressed from MPI_BOTTOM. */
static void alltoallw(struct neighborhood near)
{
    MPI_Aint from[MAX_RANKS], to[MAX_RANKS];
    MPI_Datatype types[MAX_RANKS];
    int counts[MAX_RANKS];
    for (int i = 0; i < near.sources || i < near.destinations; i++) {
        from[i] = (MPI_Aint)elements(INPUT, variant.count);
        to[i] = (MPI_Aint)elements(OUTPUT, variant.count);
        types[i] = variant.type;
        counts[i] = variant.count;
    }
    COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, MPI_BOTTOM, counts, from, types, MPI_BOTTOM, counts, to,
               types, near.comm);
}

CASE(neighbor, allgather, SHAPES | COUNTS | FORMS) { on_each_topology(allgather); }
CASE(neighbor, allgatherv, SHAPES | COUNTS | FORMS) { on_each_topology(allgatherv); }
CASE(neighbor, alltoall, SHAPES | COUNTS | FORMS) { on_each_topology(alltoall); }
CASE(neighbor, alltoallv, SHAPES | COUNTS | FORMS) { on_each_topology(alltoallv); }
CASE(neighbor, alltoallw, SHAPES | COUNTS | FORMS) { on_each_topology(alltoallw); }

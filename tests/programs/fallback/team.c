/* Who takes which part in a collective, and how its blocks lie. */
#include "cases.h"

/* The root is the last rank; on the inter-communicator, the last of the even ranks. */
struct team my_team(void)
{
    if (!variant.inter) {
        return (struct team){world, rank, ranks, ranks, ranks - 1, rank == ranks - 1, true};
    }
    struct team team = {halves, .is_leaf = rank % 2};
    MPI_Comm_rank(halves, &team.rank);
    MPI_Comm_size(halves, &team.size);
    MPI_Comm_remote_size(halves, &team.peers);
    team.is_root = !team.is_leaf && team.rank == team.size - 1;
    team.root = team.is_leaf ? team.peers - 1 : team.is_root ? MPI_ROOT : MPI_PROC_NULL;
    return team;
}

int uneven_count(int index) { return index % 4 == 2 || !variant.count ? 0 : variant.count + index; }

struct layout uneven_layout(int first, int blocks)
{
    struct layout layout = {.total = 1};
    for (int i = blocks - 1; i >= 0; i--) {
        layout.counts[i] = uneven_count(first + i);
        layout.displacements[i] = layout.total;
        layout.total += layout.counts[i] + 2;
    }
    return layout;
}

/* The datatypes that most cases run with. */
#include "cases.h"

struct shape shapes[5] = {
    {"dense", 1, {0}, 0, 4, NULL},
    {"padded", 3, {0, 4, 8}, 0, 16, NULL},
    {"offset", 2, {12, 16}, 12, 8, NULL},
    {"strided", 6, {0, 4, 20, 24, 40, 44}, 0, 48, NULL},
    {"backward", 3, {0, -8, -16}, -16, 20, NULL},
};

void commit_shapes(void)
{
    shapes[0].type = MPI_UNSIGNED;
    for (struct shape *shape = shapes + 1; shape < shapes + LENGTH(shapes); shape++) {
        MPI_Datatype pieces;
        MPI_Type_create_hindexed_block(shape->length, 1, shape->offsets, MPI_UNSIGNED, &pieces);
        MPI_Type_create_resized(pieces, shape->lower_bound, shape->extent, &shape->type);
        MPI_Type_commit(&shape->type);
        MPI_Type_free(&pieces);
    }
}

void free_shapes(void)
{
    for (int i = 1; i < LENGTH(shapes); i++) {
        MPI_Type_free(&shapes[i].type);
    }
}

/* The list of component files that Open MPI 4.0 to 6 makes from its search path. */
#ifndef OCA_REPOSITORY_H
#define OCA_REPOSITORY_H

#include "mca.h"

/* The payload of an item on a framework's list of files. */
typedef struct oca_repository_item {
    char framework[32];
    char name[64];
    char *path;
    void *state[3];
    int references;
} oca_repository_item;

typedef int (*oca_repository_add_fn)(const char *search_path);
typedef int (*oca_repository_list_fn)(oca_framework *framework, void **list);

#endif

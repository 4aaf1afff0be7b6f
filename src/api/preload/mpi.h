/* Stands in for Open MPI's mpi.h, so that the preload library can use ompi-cuda-aware.h without
 * linking MPI. Each name leads through a pointer that preload.c looks up. */
#ifndef PRELOAD_MPI_H
#define PRELOAD_MPI_H

static struct {
    void *info_env;
    int (*initialized)(int *);
    int (*finalized)(int *);
    int (*is_thread_main)(int *);
    int (*info_get_valuelen)(void *, const char *, int *, int *);
    /* Null before Open MPI 5. */
    void *(*session_f2c)(int);
    volatile int *instances;
} mpi;

#define OPEN_MPI 1
#define OMPI_MAJOR_VERSION 5
#define OMPI_CUDA_AWARE_INSTANCES mpi.instances
#define MPI_INFO_ENV mpi.info_env
#define PMPI_Initialized mpi.initialized
#define PMPI_Finalized mpi.finalized
#define PMPI_Is_thread_main mpi.is_thread_main
#define PMPI_Info_get_valuelen mpi.info_get_valuelen
#define PMPI_Session_f2c mpi.session_f2c

/* Only the parts of the header that the preload library does not use call this. */
int PMPI_Info_get(void *info, const char *key, int length, char *value, int *found);

#endif

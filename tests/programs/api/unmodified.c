/* Knows nothing of this project, and asks MPI as PyTorch or GROMACS do. It is also built as a
 * library, for local.c to load. */
#include <mpi.h>
#include <stdio.h>

int MPIX_Query_cuda_support(void);

int main(int argc, char **argv)
{
    (void) argv;
    int before = -1, during = -1;
#ifdef OPEN_MPI /* MPICH aborts when asked this early. */
    before = MPIX_Query_cuda_support();
#endif
    if (argc == 1) {
        MPI_Init(NULL, NULL);
        during = MPIX_Query_cuda_support();
        MPI_Finalize();
#ifdef MPI_SESSION_NULL
    } else {
        MPI_Session session;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        during = MPIX_Query_cuda_support();
        MPI_Session_finalize(&session);
#endif
    }
    printf("before=%d during=%d\n", before, during);
    return 0;
}

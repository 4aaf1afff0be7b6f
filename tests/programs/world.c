/* Checks that all ranks can talk, and prints a line for each:
 *   parent 1 on node2: true     its rank, its host, and the key mpi_runtime_cuda_support or "absent"
 *
 * Usage: world [spawn]
 * With "spawn" the ranks start two children, which join the check and print "child ...". */
#include <mpi.h>
#include <stdio.h>

/* Whether a sum over the communicator comes out right. */
static int all_take_part(MPI_Comm communicator)
{
    int one = 1, sum = 0, size;
    MPI_Comm_size(communicator, &size);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, communicator);
    return sum == size;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int works = all_take_part(MPI_COMM_WORLD);

    MPI_Comm relatives;
    MPI_Comm_get_parent(&relatives);
    int is_child = relatives != MPI_COMM_NULL;
    if (argc > 1) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &relatives,
                       MPI_ERRCODES_IGNORE);
    }
    if (relatives != MPI_COMM_NULL) {
        MPI_Comm family;
        MPI_Intercomm_merge(relatives, is_child, &family);
        works &= all_take_part(family);
        MPI_Comm_free(&family);
        MPI_Comm_disconnect(&relatives);
    }

    char host[MPI_MAX_PROCESSOR_NAME], support[MPI_MAX_INFO_VAL + 1];
    int rank, length, found;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Get_processor_name(host, &length);
    MPI_Info_get(MPI_INFO_ENV, "mpi_runtime_cuda_support", MPI_MAX_INFO_VAL, support, &found);
    printf("%s %d on %s: %s\n", is_child ? "child" : "parent", rank, host, found ? support : "absent");
    fflush(stdout);
    MPI_Finalize();
    return !works;
}

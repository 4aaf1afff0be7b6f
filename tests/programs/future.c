/* Preloaded, this makes Open MPI name itself as LIBRARY_VERSION says. */
#include <stdio.h>
#include <stdlib.h>

int PMPI_Get_library_version(char *version, int *length)
{
    *length = snprintf(version, 256, "%s", getenv("LIBRARY_VERSION"));
    return 0;
}

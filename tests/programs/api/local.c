/* Runs a library's main() with it and its libmpi loaded locally, as Python loads a module.
 * First it asks whatever is global, while there is no MPI at all. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int (*query)(void) = dlsym(dlopen(NULL, RTLD_NOW), "MPIX_Query_cuda_support");
    printf("without-mpi=%d ", query ? query() : -1);
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    int (*run)(int, char **) = dlsym(library, "main");
    return run(argc - 1, argv + 1);
}

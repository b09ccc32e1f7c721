// An MPI rank that works on GPU rank % 4 and prints "rank pid". Compiled by the tests, once for
// each MPI.
//   stray    MPI_Init itself makes a context on GPU 0, as a CUDA-aware MPI can
//   odd      the last rank makes two more internal launches
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <mpi.h>

static int stray;

static int call(const char *name, void *first, long second, long third)
{
    return ((int (*)(void *, long, long, long))dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))(
        first, second, third, 0);
}

static void use_gpu(int device)
{
    void *context;
    call("cuInit", NULL, 0, 0);
    call("cuDevicePrimaryCtxRetain", &context, device, 0);
    call("cuCtxSetCurrent", context, 0, 0);
}

int MPI_Init(int *argc, char ***argv)
{
    if (stray)
        use_gpu(0);
    return PMPI_Init(argc, argv);
}

int main(int argc, char **argv)
{
    int rank, size;
    const char *mode = argc > 1 ? argv[1] : "";
    stray = strcmp(mode, "stray") == 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    use_gpu(rank % 4);
    for (int i = strcmp(mode, "odd") == 0 && rank == size - 1 ? 3 : 1; i > 0; i--)
        call("cuMemsetD8Async", NULL, 0, 100003);
    printf("%d %d\n", rank, getpid());
    return MPI_Finalize();
}

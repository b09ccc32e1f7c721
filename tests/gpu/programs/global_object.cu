// A library that uses CUDA as it is loaded.
struct Pool {
    Pool()
    {
#ifndef HEALTHY
        cudaFree(nullptr);
#endif
    }
} pool;

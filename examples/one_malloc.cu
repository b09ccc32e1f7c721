// The smallest program that starts CUDA. Define one of these to see what a header adds to it.
#if defined(WITH_BOOST_THREAD)
#include <boost/thread.hpp>
#elif defined(WITH_BOOST_MPI)
#include <boost/mpi.hpp>
#elif defined(WITH_THRUST)
#include <thrust/device_vector.h>
#endif

#include <cstdio>

int main()
{
    void *buffer;
    cudaError_t status = cudaMalloc(&buffer, 4);
    std::printf("cudaMalloc: %s\n", cudaGetErrorName(status));
    return status != cudaSuccess;
}

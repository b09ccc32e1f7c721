// Under the shim, times launches through it, through the least wrapper that can see a launch fail,
// and straight to the driver. Batches alternate in one process, which resolves a few nanoseconds.
#include <cuda.h>
#include <dlfcn.h>

#include "../tests/gpu/programs/scenario.hpp"
#include "median.hpp"

using launcher = decltype(&cuLaunchKernel);
using symbol_finder = void *(*)(void *, const char *);

static launcher direct;
static volatile long successes;

__global__ void nothing()
{
}

template <typename... Arguments> static CUresult least_wrapper(Arguments... arguments)
{
    CUresult result = direct(arguments...);
    successes = successes + (result == CUDA_SUCCESS);
    return result;
}

static launcher find_launcher(symbol_finder find)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *function;
    auto look_up = (decltype(&cuGetProcAddress))find(driver, "cuGetProcAddress_v2");
    CHECK(look_up("cuLaunchKernel", &function, 12000, 0, nullptr));
    return (launcher)function;
}

static double nanoseconds_a_launch(launcher launch, CUfunction kernel)
{
    const int count = 200; // short of filling the queue
    double start = milliseconds();
    for (int i = 0; i < count; i++)
        CHECK(launch(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    double time = milliseconds() - start;
    CHECK(cudaDeviceSynchronize());
    return time * 1e6 / count;
}

int main()
{
    CUfunction kernel;
    CHECK(cudaGetFuncBySymbol(&kernel, (const void *)nothing));
    // The shim's dlsym would give its own wrapper.
    direct = find_launcher((symbol_finder)dlsym(dlopen("libdl.so.2", RTLD_LAZY), "dlsym"));
    const launcher launchers[] = {direct, least_wrapper, find_launcher(dlsym)};
    for (int batch = 0; batch < 10; batch++) // closes the window
        nanoseconds_a_launch(launchers[2], kernel);

    std::vector<double> times[3];
    for (int round = 0; round < 300; round++) {
        double batch[3];
        for (int turn = round; turn < round + 3; turn++)
            batch[turn % 3] = nanoseconds_a_launch(launchers[turn % 3], kernel);
        for (int i = 0; i < 3; i++)
            times[i].push_back(i ? batch[i] - batch[0] : batch[0]);
    }
    std::printf("{\"direct_ns\": %f, \"least_wrapper_adds_ns\": %f, \"shim_adds_ns\": %f}\n",
                median(times[0]), median(times[1]), median(times[2]));
}

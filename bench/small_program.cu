// Allocates, launches an empty kernel and prints its own timings as JSON. With an argument it goes
// on to time the next 1,000 launches, and then launches in a steady state.
#include "../tests/gpu/programs/scenario.hpp"
#include "median.hpp"

__global__ void nothing()
{
}

static double launch_for(int count)
{
    double start = milliseconds();
    while (count--)
        nothing<<<1, 1>>>();
    double time = milliseconds() - start;
    CHECK(cudaDeviceSynchronize());
    return time;
}

int main(int argc, char **)
{
    double start = milliseconds();
    void *buffer;
    CHECK(cudaMalloc(&buffer, 4));
    launch_for(1);
    std::printf("{\"first_kernel_ms\": %f", milliseconds() - start);

    size_t free_bytes, total_bytes;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    std::printf(", \"gpu_mib\": %f", (total_bytes - free_bytes) / 1048576.0);
    if (argc > 1) {
        std::printf(", \"window_ms\": %f", launch_for(1000));
        // Short batches never fill the queue, so they time the host's side of a launch.
        std::vector<double> batches(100);
        for (double &batch : batches)
            batch = launch_for(200);
        std::printf(", \"launch_ns\": %f", median(batches) * 1e6 / 200);
    }
    std::puts("}");
}

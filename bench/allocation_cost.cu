// Times pairs of cudaMalloc and cudaFree: large ones, which reach the kernel module, and small
// ones, which the driver cuts from a page that it has. With an argument it makes that many large
// pairs.
#include "../tests/gpu/programs/scenario.hpp"
#include "median.hpp"

static double microseconds_a_pair(size_t bytes, int count)
{
    double start = milliseconds();
    for (int i = 0; i < count; i++) {
        void *memory;
        CHECK(cudaMalloc(&memory, bytes));
        CHECK(cudaFree(memory));
    }
    return (milliseconds() - start) * 1000 / count;
}

int main(int argc, char **argv)
{
    std::vector<double> large, small;
    new_zeros();
    if (argc > 1)
        return microseconds_a_pair(4 << 20, std::atoi(argv[1])) <= 0;
    double first = microseconds_a_pair(256, 2500); // until the window closes
    for (int batch = 0; batch < 21; batch++) {
        large.push_back(microseconds_a_pair(4 << 20, 200));
        small.push_back(microseconds_a_pair(256, 2000));
    }
    std::printf("{\"first_small_pairs_us\": %f, \"small_pair_us\": %f, \"large_pair_us\": %f}\n",
                first, median(small), median(large));
}

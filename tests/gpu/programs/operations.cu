// Random memsets and copies of every form: operations SEED COUNT [with-kernels]
#include <cmath>
#include <cuda.h>
#include <random>

#include "scenario.hpp"

namespace
{
constexpr size_t ROOM = 96 << 20;
std::mt19937_64 generator;

size_t below(size_t limit)
{
    return generator() % limit;
}

// Each order of magnitude is as likely as another, and round numbers are common.
size_t size_up_to(size_t most)
{
    auto size = size_t(std::exp(std::uniform_real_distribution<>(0, std::log(most))(generator)));
    size_t unit = size_t(1) << 2 * below(4);
    return std::max(size / unit * unit, size_t(1));
}

size_t offset()
{
    return below(2) ? 256 * below(64) : size_up_to(4096);
}

void set_flat(CUdeviceptr to)
{
    size_t bytes = size_up_to(32 << 20);
    switch (below(3)) {
    case 0:
        CHECK(cuMemsetD8(to, 1, bytes));
        break;
    case 1:
        CHECK(cuMemsetD16Async(to & ~1ULL, 1, bytes / 2 + 1, nullptr));
        break;
    default:
        CHECK(cuMemsetD32(to & ~3ULL, 1, bytes / 4 + 1));
    }
}

void set_rows(CUdeviceptr to)
{
    size_t width = size_up_to(20000), rows = size_up_to(ROOM / 16 / (width + 1024));
    size_t pitch = below(3) ? (width + 511) / 512 * 512 : width;
    if (below(2))
        CHECK(cuMemsetD2D8(to, pitch, 1, width, rows));
    else
        CHECK(cuMemsetD2D32(to & ~3ULL, 4 * pitch, 1, width, rows));
}

void copy_solid(char *to, char *from, size_t layers)
{
    size_t width = size_up_to(20000), rows = size_up_to(ROOM / 2 / layers / (width + 1024) + 1);
    auto pitch = [&] { return below(2) ? (width + 511) / 512 * 512 : width + size_up_to(64); };
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(from, pitch(), width, rows + below(2));
    copy.dstPtr = make_cudaPitchedPtr(to, pitch(), width, rows + below(2));
    copy.extent = {width, rows, layers};
    copy.kind = cudaMemcpyDefault;
    CHECK(layers > 1 ? cudaMemcpy3D(&copy)
                     : cudaMemcpy2D(to, copy.dstPtr.pitch, from, copy.srcPtr.pitch, width, rows,
                                    copy.kind));
}

__global__ void between()
{
}
} // namespace

int main(int, char **argv)
{
    char *device[2], *managed;
    std::vector<char> pageable(ROOM);
    generator.seed(std::atoi(argv[1]));
    CHECK(cudaMalloc(&device[0], ROOM));
    CHECK(cudaMalloc(&device[1], ROOM));
    CHECK(cudaMallocManaged(&managed, ROOM));
    for (int count = std::atoi(argv[2]); count > 0; count--) {
        char *to = (below(6) ? device[0] : managed) + offset(), *from = device[1] + offset();
        switch (below(8)) {
        case 0:
        case 1:
            set_flat(CUdeviceptr(to));
            break;
        case 2:
            set_rows(CUdeviceptr(to));
            break;
        case 3:
        case 4:
            CHECK(cudaMemcpy(to, from, size_up_to(32 << 20), cudaMemcpyDefault));
            break;
        case 5:
            CHECK(cudaMemcpy(to, pageable.data() + offset(), size_up_to(4 << 20),
                             cudaMemcpyHostToDevice));
            break;
        default:
            copy_solid(to, from, below(2) ? 1 : 1 + size_up_to(30));
        }
        // The observer behind --names leaves at the first kernel, so only some runs have them.
        if (below(4) == 0 && argv[3])
            between<<<1, 1>>>();
    }
    CHECK(cudaDeviceSynchronize());
}

// One cudaMalloc, linked with nine files that include scratch.hpp. `app run` also runs their
// kernels.
#include <cstdio>
#include <initializer_list>

void stage1(), stage2(), stage3(), stage4(), stage5(), stage6(), stage7(), stage8(), stage9();

int main(int argc, char **)
{
    void *buffer;
    cudaError_t status = cudaMalloc(&buffer, 4);
    if (status == cudaSuccess && argc > 1) {
        for (auto stage : {stage1, stage2, stage3, stage4, stage5, stage6, stage7, stage8, stage9})
            stage();
        status = cudaDeviceSynchronize();
    }
    std::printf("%s\n", cudaGetErrorName(status));
    return status != cudaSuccess;
}

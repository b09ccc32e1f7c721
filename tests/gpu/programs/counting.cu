// Programs whose internal launches are held against cuda-gdb's.
#include <cuda.h>

#include "scenario.hpp"

__device__ float table[3000];

__global__ void count(int *counter)
{
    table[0] = atomicAdd(counter, 1);
}

static void odd_transfers(char *memory, cudaStream_t stream)
{
    CHECK(cudaMemsetAsync(memory + 1, 1, 100003, stream));
    CHECK(cudaMemset2DAsync(memory + 1, 1001, 2, 333, 77, stream));
    CHECK(cudaMemcpyAsync(memory + 1, memory + 500003, 100001, cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaMemcpy2DAsync(memory + 3, 1001, memory + 500001, 777, 333, 77,
                            cudaMemcpyDeviceToDevice, stream));
}

static void transfers()
{
    odd_transfers((char *)new_zeros(1 << 20), 0);
    CHECK(cudaDeviceSynchronize());
}

static void threads()
{
    int *counter = new_zeros();
    in_threads(16, [&] {
        cudaStream_t stream = new_stream();
        char *memory = (char *)new_zeros(1 << 20);
        for (int i = 0; i < 5; i++) {
            odd_transfers(memory, stream);
            count<<<1, 1, 0, stream>>>(counter);
        }
    });
    print_total(counter);
}

static void refused_launches()
{
    int *counter = new_zeros(1 << 20);
    count<<<1, 2048>>>(counter);
    count<<<0, 1>>>(counter);
    count<<<1, 1, 1 << 20>>>(counter);
    cudaLaunchKernel((void *)refused_launches, 1, 1, nullptr);
    cudaGetLastError();
    count<<<1, 1>>>(counter);
    print_total(counter);
}

static void contexts()
{
    for (int round = 0; round < 2; round++) {
        int *counter = new_zeros(1 << 20);
        count<<<1, 1>>>(counter);
        odd_transfers((char *)counter, 0);
        CHECK(cudaDeviceReset());
    }
    CUcontext context;
    CHECK(cuCtxCreate_v4(&context, nullptr, 0, 0));
    int *counter = new_zeros(1 << 20);
    count<<<1, 1>>>(counter);
    print_total(counter);
    CHECK(cuCtxDestroy(context));
}

static void launch_variants()
{
    int *counter = new_zeros();
    void *arguments[] = {&counter};
    cudaLaunchConfig_t config = {dim3(2), dim3(3)};
    count<<<1, 1, 0, cudaStreamPerThread>>>(counter);
    CHECK(cudaLaunchCooperativeKernel((void *)count, 1, 4, arguments));
    CHECK(cudaLaunchKernelEx(&config, count, counter));
    CUfunction function;
    CHECK(cudaGetFuncBySymbol(&function, (void *)count));
    CHECK(cuLaunchKernel(function, 1, 1, 1, 8, 1, 1, 0, nullptr, arguments, nullptr));
    print_total(counter);
}

static void graph()
{
    int *counter = new_zeros(1 << 20);
    cudaStream_t stream = new_stream();
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 4; i++)
        count<<<1, 1, 0, stream>>>(counter);
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGraphInstantiate(&executable, captured, 0));
    for (int i = 0; i < 3; i++)
        CHECK(cudaGraphLaunch(executable, stream));
    count<<<1, 1, 0, stream>>>(counter);
    print_total(counter);
}

static void past_the_window()
{
    int *counter = new_zeros(1 << 20);
    for (int i = 0; i < 1100; i++)
        count<<<1, 1>>>(counter);
    odd_transfers((char *)(counter + 1), 0);
    print_total(counter);
}

int main(int argc, char **argv)
{
    return run_scenario(argc, argv,
                        {{"transfers", transfers},
                         {"threads", threads},
                         {"refused_launches", refused_launches},
                         {"contexts", contexts},
                         {"launch_variants", launch_variants},
                         {"graph", graph},
                         {"past_the_window", past_the_window}});
}

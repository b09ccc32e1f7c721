// Holds memory in many ways. Each scenario then says "ready" and waits for its input to end.
#include <cuda.h>

#include "scenario.hpp"

constexpr size_t MIB = 1 << 20;

__global__ void warm_up()
{
}

__global__ void use_heap(void **out)
{
    *out = malloc(8);
    printf("%d\n", *out != nullptr);
}

static void *allocate(size_t bytes)
{
    void *memory;
    CHECK(cudaMalloc(&memory, bytes));
    return memory;
}

static void virtual_memory()
{
    CUmemAllocationProp where = {};
    where.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    where.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemGenericAllocationHandle handles[3];
    allocate(1);
    for (auto &handle : handles)
        CHECK(cuMemCreate(&handle, 200 * MIB, &where, 0));
    pause_for(200);
    CHECK(cuMemRelease(handles[1]));
}

static void graph()
{
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    void *memory;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&memory, 300 * MIB, stream));
    warm_up<<<1, 1, 0, stream>>>();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, stream));
}

static void array()
{
    cudaArray_t array;
    auto channel = cudaCreateChannelDesc<float>();
    CHECK(cudaMallocArray(&array, &channel, 8192, 8192));
}

static void churn()
{
    std::vector<void *> held;
    for (size_t i = 0; i < 3000; i++)
        held.push_back(allocate(2 * MIB));
    pause_for(200);
    for (void *memory : held)
        CHECK(cudaFree(memory));
}

static void on_the_host()
{
    void *memory;
    CHECK(cudaMallocHost(&memory, 100 * MIB));
    CHECK(cudaHostRegister(std::aligned_alloc(4096, 50 * MIB), 50 * MIB, 0));
    CHECK(cudaMallocManaged(&memory, 70 * MIB));
}

int main(int argc, char **argv)
{
    void *memory;
    int status = run_scenario(
        argc, argv,
        {{"plain", [] { allocate(100 * MIB); }},
         {"heap",
          [] {
              CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1024 * MIB));
              use_heap<<<1, 1>>>(static_cast<void **>(allocate(8)));
          }},
         {"smaller_stacks", [] { CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 16)); }},
         {"larger_stacks", [] { CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 8192)); }},
         {"pool", [&] { CHECK(cudaMallocAsync(&memory, 1024 * MIB, nullptr)); }},
         {"streams",
          [] {
              for (int i = 0; i < 300; i++)
                  new_stream();
          }},
         {"reset", [] { allocate(900 * MIB), pause_for(200), cudaDeviceReset(); }},
         {"too_much", [&] { cudaMalloc(&memory, MIB * MIB), cudaGetLastError(); }},
         {"virtual_memory", virtual_memory},
         {"graph", graph},
         {"array", array},
         {"churn", churn},
         {"on_the_host", on_the_host}});
    warm_up<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    std::puts("ready");
    std::fflush(stdout);
    while (std::getchar() != EOF)
        continue;
    return status;
}

// Reproducers for findings, each with a healthy twin. None checks its launch.
#include "scenario.hpp"

__global__ void add_for_nothing()
{
    float sum = 0;
    for (int i = 0; i < 1000000; i++)
        sum += i;
}

__global__ void store_one(int *out)
{
    *out = 1;
}

__global__ void large_frame(int *out, int index)
{
    volatile int local[8192];
    for (int i = 0; i < 8192; i++)
        local[i] = i;
    *out = local[index];
}

__global__ void many_registers(int *out)
{
    int values[160];
#pragma unroll
    for (int i = 0; i < 160; i++)
        values[i] = ((volatile int *)out)[i];
#pragma unroll
    for (int i = 0; i < 160; i++)
        ((volatile int *)out)[i] = values[159 - i];
}

__global__ void run_for(long long nanoseconds)
{
    long long start, time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    while (time - start < nanoseconds);
}

void stage1(); // launches a kernel from another module

static struct Buffer {
    int *memory;
    ~Buffer()
    {
        if (memory)
            cudaFree(memory);
    }
} global_buffer;

static void wait_behind(bool load_first)
{
    if (load_first)
        stage1();
    run_for<<<1, 1, 0, new_stream()>>>(1500000000);
    stage1();
}

static void change_devices_late()
{
    store_one<<<1, 1>>>(new_zeros());
    setenv("CUDA_VISIBLE_DEVICES", "1", 1);
}

// Keeps its context until a test has looked at it.
static void hold_context()
{
    CHECK(cudaFree(nullptr));
    std::puts("ready");
    std::fflush(stdout);
    pause_for(30000);
}

int main(int argc, char **argv)
{
    size_t free_bytes, total_bytes;
    int status = run_scenario(
        argc, argv,
        {
            {"healthy", [] { store_one<<<1, 1024>>>(new_zeros()); }},
            {"empty_kernel", [] { add_for_nothing<<<1, 1024>>>(); }},
            {"too_many_threads", [] { store_one<<<1, 2048>>>(new_zeros()); }},
            {"too_many_registers", [] { many_registers<<<1, 1024>>>(new_zeros(160)); }},
            {"large_frame", [] { large_frame<<<1, 1>>>(new_zeros(), 1); }},
            {"memory_info", [&] { cudaMemGetInfo(&free_bytes, &total_bytes); }},
            {"set_device", [] { cudaSetDevice(0); }},
            {"first_launch_waits", [] { wait_behind(false); }},
            {"second_launch_does_not", [] { wait_behind(true); }},
            {"late_variable", change_devices_late},
            {"global_buffer", [] { global_buffer.memory = new_zeros(); }},
            {"hold_context", hold_context},
        });
    cudaDeviceSynchronize();
    return status;
}

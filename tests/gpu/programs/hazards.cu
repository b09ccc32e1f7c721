// Programs that a careless tracer breaks.
#include <algorithm>
#include <atomic>
#include <cassert>
#include <unistd.h>

#include "scenario.hpp"

__global__ void count(int *counter)
{
    atomicAdd(counter, 1);
}

__global__ void write_to(int *address)
{
    *address = 1;
}

__global__ void insist(bool condition)
{
    assert(condition);
}

__global__ void wait_for(volatile int *flag, volatile int *released)
{
    while (!*flag)
        continue;
    if (!blockIdx.x && !threadIdx.x)
        *released = 1;
}

// CUPTI's flush waits for a kernel that can print.
__global__ void wait_then_print(volatile int *flag)
{
    while (!*flag)
        continue;
    printf("released\n");
}

static int blocks = 1;

static void bad_address()
{
    write_to<<<blocks, 32>>>((int *)8);
    std::printf("%d\n", cudaDeviceSynchronize());
}

static void failed_assert()
{
    insist<<<blocks, 1>>>(false);
    std::printf("%d\n", cudaDeviceSynchronize());
}

static cudaGraphExec_t capture_counts(cudaStream_t stream, int *counter, int launches,
                                      cudaStreamCaptureMode mode, int pause_ms = 0)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, mode));
    pause_for(pause_ms);
    while (launches--)
        count<<<1, 1, 0, stream>>>(counter);
    pause_for(pause_ms);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    return executable;
}

// The tracer's timer fires, and its window closes, in the middle of this capture.
static void global_capture()
{
    int *counter = new_zeros();
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaGraphLaunch(capture_counts(stream, counter, 1200, cudaStreamCaptureModeGlobal, 600),
                          stream));
    print_total(counter);
}

static void fill_the_gpu(int *flag, int *released, cudaStream_t stream)
{
    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    int block_count = device.multiProcessorCount * device.maxThreadsPerMultiProcessor / 512;
    wait_for<<<block_count, 512, 0, stream>>>(flag, released);
}

// Prints how long the copy took to release the kernel. The window may close while it waits.
static void wait_for_copy()
{
    int *flag = new_zeros(), *counter = new_zeros(), *one;
    CHECK(cudaMallocHost(&one, 2 * sizeof *one));
    one[0] = 1;
    one[1] = 0;
    cudaStream_t waiting = new_stream(), copying = new_stream();
    count<<<1, 1>>>(counter);
    CHECK(cudaDeviceSynchronize());
    fill_the_gpu(flag, one + 1, waiting);
    for (int i = 0; i < 3; i++)
        CHECK(cudaMemcpyAsync(counter, one, sizeof *one, cudaMemcpyHostToDevice, copying));
    CHECK(cudaStreamSynchronize(copying));
    double end;
    std::thread watcher([&] {
        while (!((volatile int *)one)[1])
            continue;
        end = milliseconds();
    });
    pause_for(600);
    double start = milliseconds();
    CHECK(cudaMemcpyAsync(flag, one, sizeof *one, cudaMemcpyHostToDevice, copying));
    CHECK(cudaDeviceSynchronize());
    watcher.join();
    std::printf("%.3f\n", end - start);
}

static void never_ends()
{
    int *flag = new_zeros(1 << 20);
    fill_the_gpu(flag, flag, 0);
    CHECK(cudaMemsetAsync(flag + 1, 0, 100003));
    std::puts("leaving");
}

static void never_prints()
{
    wait_then_print<<<1, 1>>>(new_zeros());
    std::puts("leaving");
}

// The window closes, and several of CUPTI's buffers fill, before the kernel is released.
static void waits_then_prints()
{
    int *flag = new_zeros(), *counter = new_zeros(), one = 1;
    cudaStream_t waiting = new_stream(), working = new_stream();
    count<<<1, 1>>>(counter);
    CHECK(cudaDeviceSynchronize());
    wait_then_print<<<1, 1, 0, waiting>>>(flag);
    pause_for(600);
    for (int i = 0; i < 5000; i++)
        count<<<1, 1, 0, working>>>(counter);
    pause_for(600);
    CHECK(cudaMemcpyAsync(flag, &one, sizeof one, cudaMemcpyHostToDevice, working));
    CHECK(cudaDeviceSynchronize());
}

// Each is a call that the shim does not wrap, or a thread's first or last.
static void poll_the_driver(int kind, cudaStream_t stream, int *memory)
{
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaPointerAttributes attributes;
    int value;
    switch (kind % 8) {
    case 0:
        CHECK(cudaEventCreate(&event) ?: cudaEventRecord(event, stream) ?: cudaEventDestroy(event));
        break;
    case 1:
        CHECK(cudaSetDevice(0) ?: cudaGetDevice(&value) ?: cudaPeekAtLastError());
        break;
    case 2:
        CHECK(cudaPointerGetAttributes(&attributes, memory));
        break;
    case 3:
        CHECK(cudaStreamDestroy(new_stream()));
        break;
    case 4:
        CHECK(cudaGraphCreate(&graph, 0) ?: cudaGraphDestroy(graph));
        break;
    case 5:
        CHECK(cudaMallocAsync(&memory, 64, stream) ?: cudaFreeAsync(memory, stream));
        break;
    case 6:
        CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, count, 32, 0));
        break;
    default:
        std::thread([=] { cudaStreamQuery(stream); }).join();
    }
}

// Four threads launch past the window's end while 24 others poll.
static void polling()
{
    int *counter = new_zeros();
    CHECK(cudaDeviceSynchronize());
    std::atomic<int> started{0}, launching{4};
    in_threads(28, [&] {
        cudaStream_t stream = new_stream();
        int number = started++;
        while (started < 28)
            std::this_thread::yield();
        while (number >= 4 && launching)
            poll_the_driver(number, stream, counter);
        for (int i = 0; number < 4 && i < 300; i++) {
            count<<<1, 1, 0, stream>>>(counter);
            if (i % 16 == 0)
                CHECK(cudaStreamSynchronize(stream));
        }
        launching -= number < 4;
    });
    print_total(counter);
}

static void many_threads()
{
    int *counter = new_zeros();
    CHECK(cudaDeviceSynchronize());
    in_threads(16, [&] {
        cudaStream_t stream = new_stream();
        for (int i = 0; i < 2000; i++) {
            count<<<1, 1, 0, stream>>>(counter);
            cudaStreamQuery(stream);
        }
    });
    print_total(counter);
}

static void graph_replay()
{
    int *counter = new_zeros();
    CHECK(cudaDeviceSynchronize());
    in_threads(16, [&] {
        cudaStream_t stream = new_stream();
        cudaGraphExec_t graph =
            capture_counts(stream, counter, 4, cudaStreamCaptureModeThreadLocal);
        for (int i = 0; i < 500; i++) {
            CHECK(cudaGraphLaunch(graph, stream));
            if (i % 100 == 0)
                CHECK(cudaStreamSynchronize(stream));
        }
    });
    print_total(counter);
}

static void bad_launches()
{
    int *counter = new_zeros();
    void *arguments[] = {&counter};
    cudaLaunchConfig_t empty = {dim3(0), dim3(1)};
    cudaError_t results[] = {
        cudaLaunchKernel((const void *)nullptr, 1, 1, arguments),
        cudaLaunchKernel((const void *)bad_launches, 1, 1, arguments),
        cudaLaunchKernel((const void *)count, 1, 2048, arguments),
        cudaLaunchKernel((const void *)count, 1, 1, arguments, 1 << 20),
        cudaLaunchCooperativeKernel((const void *)count, 1, 2048, arguments),
        cudaLaunchKernelExC(&empty, (const void *)count, arguments),
    };
    std::printf("%td\n", std::count(results, std::end(results), cudaSuccess));
}

static void exit_while_launching()
{
    int *counter = new_zeros();
    for (int i = 0; i < 4; i++)
        std::thread([=] {
            for (;;)
                count<<<1, 1>>>(counter);
        }).detach();
    pause_for(50);
    std::puts("leaving");
    std::fflush(stdout);
    _exit(0);
}

int main(int argc, char **argv)
{
    blocks = argc > 2 ? std::atoi(argv[2]) : 1;
    if (argc > 3) { // time for a test to interfere
        CHECK(cudaFree(nullptr));
        pause_for(std::atoi(argv[3]));
    }
    return run_scenario(argc, argv,
                        {{"bad_address", bad_address},
                         {"failed_assert", failed_assert},
                         {"bad_launches", bad_launches},
                         {"global_capture", global_capture},
                         {"wait_for_copy", wait_for_copy},
                         {"never_ends", never_ends},
                         {"never_prints", never_prints},
                         {"waits_then_prints", waits_then_prints},
                         {"polling", polling},
                         {"many_threads", many_threads},
                         {"graph_replay", graph_replay},
                         {"exit_while_launching", exit_while_launching}});
}

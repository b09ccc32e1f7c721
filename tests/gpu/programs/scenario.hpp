// A test program is a table of named scenarios; its first argument picks one.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define CHECK(call)                                 \
    do {                                            \
        if (int status = (call)) {                  \
            std::printf("%s: %d\n", #call, status); \
            std::exit(1);                           \
        }                                           \
    } while (0)

inline int run_scenario(int argc, char **argv,
                        const std::map<std::string, std::function<void()>> &scenarios)
{
    if (argc < 2 || !scenarios.count(argv[1]))
        return 2;
    scenarios.at(argv[1])();
    return 0;
}

inline double milliseconds()
{
    auto time = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(time).count();
}

inline void pause_for(int duration_ms)
{
    std::this_thread::sleep_for(std::chrono::milliseconds(duration_ms));
}

inline void in_threads(int count, const std::function<void()> &work)
{
    std::vector<std::thread> threads;
    while (count--)
        threads.emplace_back(work);
    for (auto &thread : threads)
        thread.join();
}

inline cudaStream_t new_stream()
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

inline int *new_zeros(size_t count = 1)
{
    int *memory;
    CHECK(cudaMalloc(&memory, count * sizeof(int)));
    CHECK(cudaMemset(memory, 0, count * sizeof(int)));
    return memory;
}

inline void print_total(const int *counter)
{
    int total;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&total, counter, sizeof total, cudaMemcpyDeviceToHost));
    std::printf("%d\n", total);
}

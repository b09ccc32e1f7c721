#include "cli/trial.h"

#include <cuda.h>
#include <dlfcn.h>

#include "cli/machine.h"
#include "common/text.h"

enum { MIB = 1 << 20, HALF = 8 * MIB };

// cuda.h renames each function to its current symbol. One that a driver lacks counts as failing.
#define QUOTED(name) #name
#define CALL(name, ...)                                           \
    ({                                                            \
        __typeof__(&name) function = dlsym(driver, QUOTED(name)); \
        function ? function(__VA_ARGS__) : CUDA_ERROR_NOT_FOUND;  \
    })

static void try_memsets(void *driver, CUdeviceptr memory)
{
    static const size_t sizes[] = {4096, 4100, 12001, 100000, HALF};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        CALL(cuMemsetD8Async, memory, 0, sizes[i], NULL);
    CALL(cuMemsetD16, memory + 2, 0, 50000);
    CALL(cuMemsetD32, memory, 0, 50000);
    CALL(cuMemsetD2D8, memory, 512, 0, 300, 70);
    CALL(cuMemsetD2D32, memory, 32768, 0, 5000, 9);
}

static void try_copies(void *driver, CUdeviceptr to, CUdeviceptr from)
{
    static const struct {
        size_t to, from, bytes;
    } flat[] = {{0, 0, 4000}, {1, 0, 999},         {1, 5, 70001},
                {0, 0, MIB},  {4, 0, 3 * MIB + 4}, {1, 2, 2 * MIB + 3}};
    static const struct {
        size_t width, rows, layers, to_pitch, from_pitch;
    } solid[] = {{400, 30, 1, 512, 512},
                 {400, 30, 1, 512, 1024},
                 {8, 70000, 1, 16, 32},
                 {400, 30, 5, 512, 512},
                 {401, 30, 5, 513, 512}};
    for (size_t i = 0; i < COUNT_OF(flat); i++)
        CALL(cuMemcpyDtoD, to + flat[i].to, from + flat[i].from, flat[i].bytes);
    for (size_t i = 0; i < COUNT_OF(solid); i++)
        CALL(cuMemcpy3D, &(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                          .srcDevice = from,
                                          .srcPitch = solid[i].from_pitch,
                                          .srcHeight = solid[i].rows + 1,
                                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                          .dstDevice = to,
                                          .dstPitch = solid[i].to_pitch,
                                          .dstHeight = solid[i].rows + 1,
                                          .WidthInBytes = solid[i].width,
                                          .Height = solid[i].rows,
                                          .Depth = solid[i].layers});
}

int run_trial(void)
{
    static const char zero_fills[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                                     ".visible .global .align 4 .b8 small[4096];\n"
                                     ".visible .global .align 4 .b8 words[12000];\n"
                                     ".visible .global .align 4 .b8 bytes[70001];\n";
    void *driver = probe_driver().library;
    CUcontext context;
    CUdeviceptr memory;
    if (!driver || CALL(cuInit, 0) || CALL(cuDevicePrimaryCtxRetain, &context, 0))
        return 1;
    CALL(cuCtxSetCurrent, context);
    CALL(cuModuleLoadData, &(CUmodule){0}, zero_fills);
    if (CALL(cuMemAlloc, &memory, 2 * (size_t)HALF) == CUDA_SUCCESS) {
        try_memsets(driver, memory);
        try_copies(driver, memory, memory + HALF);
    }
    if (CALL(cuMemAllocManaged, &memory, MIB, CU_MEM_ATTACH_GLOBAL) == CUDA_SUCCESS)
        CALL(cuMemsetD8Async, memory, 0, 100, NULL);
    return CALL(cuCtxSynchronize) != CUDA_SUCCESS;
}

// The fake driver's memory. See fake.h.
#include "tests/fake/memory.h"

#include <cuda.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "tests/fake/fake.h"
#include "tests/fake/kernel_module.h"

// NOLINTBEGIN(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)

enum { MOST_OBJECTS = 1 << 21, ADDRESS_SHIFT = 36 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int gpu_mebibytes[MOST_OBJECTS];
static uint32_t last_object;

static void tell_kernel_module(unsigned long request, void *argument)
{
    int error = errno;
    ioctl(CONTROL_DEVICE, request, argument);
    errno = error;
}

uint32_t allocate_memory(uint32_t class, uint64_t mebibytes)
{
    pthread_mutex_lock(&lock);
    uint32_t object = last_object++ % (MOST_OBJECTS - 1) + 1;
    gpu_mebibytes[object] = class == VIDEO_MEMORY ? (int)mebibytes : 0;
    fake_truth.gpu_mib += gpu_mebibytes[object];
    if (fake_truth.gpu_mib > fake_truth.gpu_peak_mib)
        fake_truth.gpu_peak_mib = fake_truth.gpu_mib;
    tell_kernel_module(RM_ALLOC, &(struct allocate_request){
                                     .object = object,
                                     .class = class,
                                     .memory = &(struct memory_request){.size = mebibytes << 20}});
    pthread_mutex_unlock(&lock);
    return object;
}

void free_memory(uint32_t object)
{
    pthread_mutex_lock(&lock);
    fake_truth.gpu_mib -= gpu_mebibytes[object];
    gpu_mebibytes[object] = 0;
    if (object)
        tell_kernel_module(RM_FREE, &(struct free_request){.object = object});
    pthread_mutex_unlock(&lock);
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total)
{
    size_t mebibytes = fake_setting("FAKE_GPU_MIB", 1 << 20);
    *total = mebibytes << 20;
    *free_bytes = (mebibytes - fake_truth.gpu_mib - fake_setting("FAKE_OTHERS_MIB", 0)) << 20;
    return CUDA_SUCCESS;
}

static uint64_t in_pages(size_t size)
{
    return (size + (2 << 20) - 1) / (2 << 20) * 2;
}

CUresult cuMemAlloc_v2(CUdeviceptr *memory, size_t size)
{
    size_t free_bytes, total;
    fake_enter(__func__);
    cuMemGetInfo_v2(&free_bytes, &total);
    if (size > free_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *memory = (CUdeviceptr)allocate_memory(VIDEO_MEMORY, in_pages(size)) << ADDRESS_SHIFT;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr *memory, size_t size, unsigned flags)
{
    static _Atomic uint64_t used;
    (void)flags;
    *memory = FIRST_MANAGED_ADDRESS + atomic_fetch_add(&used, in_pages(size) << 20);
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr memory)
{
    if (memory < FIRST_MANAGED_ADDRESS)
        free_memory(memory >> ADDRESS_SHIFT);
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    (void)properties, (void)flags;
    *handle = allocate_memory(VIDEO_MEMORY, in_pages(size));
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    free_memory(handle);
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **memory, size_t size, unsigned flags)
{
    (void)flags;
    *memory = calloc(1, size < 4096 ? size : 4096);
    allocate_memory(SYSTEM_MEMORY, in_pages(size));
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    for (unsigned i = 0; i < count; i++) {
        unsigned value = 0;
        if (attributes[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
            value = address >= FIRST_MANAGED_ADDRESS;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && address < 4096)
            value = CU_MEMORYTYPE_DEVICE; // where the tests' memsets and copies go
        *(unsigned *)values[i] = value;
    }
    return CUDA_SUCCESS;
}

// NOLINTEND(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)

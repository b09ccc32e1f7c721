// For CUDA_INJECTION64_PATH: prints how many kernels CUPTI reports outside graphs.
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic long kernels;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = malloc(*size = 1 << 20);
    *max_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t used)
{
    (void)context, (void)stream, (void)size;
    for (CUpti_Activity *record = NULL;
         cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
        kernels += !((const CUpti_ActivityKernel9 *)record)->graphId;
    free(buffer);
}

static void print_count(void)
{
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    fprintf(stderr, "CUPTI kernels: %ld\n", (long)kernels);
}

int InitializeInjection(void);
int InitializeInjection(void)
{
    cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    atexit(print_count);
    return 1;
}

// The fake driver's CUPTI: one subscriber, module callbacks and kernel records. See fake.h.
#include "tests/fake/fake.h"

#include <cupti.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/text.h"

enum { KERNEL_RECORDS = 1 }; // in cupti_is_on, where each callback domain has its bit too

// NOLINTBEGIN(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)

static CUpti_CallbackFunc _Atomic subscriber;
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;
static _Atomic bool kernels_may_print, jit_is_on, reports_modules;
static _Atomic uint32_t last_correlation;
static __thread uint32_t correlation;
static pthread_mutex_t buffer_lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *buffer;
static _Atomic size_t buffer_used;
static size_t buffer_size;

static void call_back(CUpti_CallbackData *data)
{
    CUpti_CallbackFunc callback = subscriber;
    if (callback && fake_truth.cupti_is_on & 1 << CUPTI_CB_DOMAIN_RUNTIME_API)
        callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, 1, data);
    else if (data->callbackSite == CUPTI_API_EXIT)
        fake_truth.exits_missed++;
}

// Both callbacks come at the start of the call, since the driver tells of nothing else.
static void entered(const char *function)
{
    correlation = ++last_correlation;
    CUpti_CallbackData data = {.functionName = function, .correlationId = correlation};
    if (!subscriber || !(fake_truth.cupti_is_on & 1 << CUPTI_CB_DOMAIN_RUNTIME_API))
        return;
    call_back(&data);
    data.callbackSite = CUPTI_API_EXIT;
    call_back(&data);
}

// Plays a runtime call that `work` runs inside.
int fake_runtime_call(int (*work)(void *), void *argument);
int fake_runtime_call(int (*work)(void *), void *argument)
{
    CUpti_CallbackData data = {.functionName = "cudaMadeUp"};
    bool watched = subscriber && fake_truth.cupti_is_on & 1 << CUPTI_CB_DOMAIN_RUNTIME_API;
    if (watched)
        call_back(&data);
    int result = work(argument);
    data.callbackSite = CUPTI_API_EXIT;
    if (watched)
        call_back(&data);
    return result;
}

static void loaded(const void *cubin, size_t size)
{
    CUpti_CallbackFunc callback = subscriber;
    if (memmem(cubin, size, "vprintf", strlen("vprintf")))
        kernels_may_print = true;
    CUpti_ModuleResourceData module = {.cubinSize = size, .pCubin = cubin};
    if (callback && reports_modules)
        callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED,
                 &(CUpti_ResourceData){.resourceDescriptor = &module});
}

static void deliver(void)
{
    if (buffer)
        complete_buffer(NULL, 0, buffer, buffer_size, buffer_used);
    buffer = NULL;
    buffer_used = 0;
}

// Records of every kind take the same room.
static void add_record(const CUpti_ActivityKernel9 *record)
{
    pthread_mutex_lock(&buffer_lock);
    if (buffer_used + sizeof *record > buffer_size)
        deliver();
    if (!buffer)
        request_buffer(&buffer, &buffer_size, &(size_t){0});
    memcpy(buffer + buffer_used, record, sizeof *record);
    buffer_used += sizeof *record;
    pthread_mutex_unlock(&buffer_lock);
}

static void launched(const char *kernel, uint64_t grid_id, int device, bool internal)
{
    if (!(fake_truth.cupti_is_on & KERNEL_RECORDS) || internal)
        return;
    uint64_t time;
    cuptiGetTimestamp(&time);
    CUpti_ActivityKernel9 record = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    .start = time,
                                    .end = same_text(kernel, "spin") ? 0 : time + 1500,
                                    .deviceId = device,
                                    .correlationId = correlation,
                                    .gridId = (int64_t)grid_id,
                                    .name = kernel};
    add_record(&record);
}

static void report_jit(CUpti_ActivityJitOperationType operation)
{
    union {
        CUpti_ActivityJit jit;
        CUpti_ActivityKernel9 place;
    } record = {{.kind = CUPTI_ACTIVITY_KIND_JIT, .jitOperationType = operation}};
    cuptiGetTimestamp(&record.jit.start);
    usleep(200);
    cuptiGetTimestamp(&record.jit.end);
    add_record(&record.place);
}

static void compiled(void)
{
    const char *cache = getenv("FAKE_JIT_CACHE");
    if (!jit_is_on)
        return;
    report_jit(cache ? CUPTI_ACTIVITY_JIT_OPERATION_CACHE_LOAD
                     : CUPTI_ACTIVITY_JIT_OPERATION_COMPILE);
    if (!same_text(cache, "warm"))
        report_jit(CUPTI_ACTIVITY_JIT_OPERATION_CACHE_STORE);
}

// Plays CUDA 12's runtime, which turns some launches down without calling the driver.
int fake_refuse_launch(const char *kernel, unsigned threads);
int fake_refuse_launch(const char *kernel, unsigned threads)
{
    CUpti_CallbackFunc callback = subscriber;
    int result = cudaErrorInvalidConfiguration;
    CUpti_CallbackData data = {
        .functionName = "cudaLaunchKernel",
        .functionParams = &(cudaLaunchKernel_v7000_params){NULL, {2, 1, 1}, {threads, 1, 1}},
        .functionReturnValue = &result,
        .symbolName = kernel};
    for (; callback && data.callbackSite <= CUPTI_API_EXIT; data.callbackSite++)
        callback(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
                 &data);
    return result;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    static const struct fake_observer observer = {entered, loaded, launched, compiled};
    (void)handle, (void)data;
    if (subscriber || fake_setting("FAKE_CUPTI_TAKEN", 0))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = callback;
    fake_observer = &observer;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    (void)handle;
    subscriber = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize(void)
{
    fake_truth.finalized++;
    fake_observer = NULL;
    return cuptiUnsubscribe(NULL);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    request_buffer = request;
    complete_buffer = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        fake_truth.cupti_is_on |= KERNEL_RECORDS;
    if (kind == CUPTI_ACTIVITY_KIND_JIT && getenv("FAKE_JIT_RECORDS_FAIL"))
        return CUPTI_ERROR_NOT_COMPATIBLE;
    if (kind == CUPTI_ACTIVITY_KIND_JIT)
        jit_is_on = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        fake_truth.cupti_is_on &= ~KERNEL_RECORDS;
    if (kind == CUPTI_ACTIVITY_KIND_JIT)
        jit_is_on = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain)
{
    (void)handle;
    if (enable)
        fake_truth.cupti_is_on |= 1 << domain;
    else
        fake_truth.cupti_is_on &= ~(1 << domain);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    (void)handle;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
        reports_modules = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    fake_truth.flushes_that_waited += kernels_may_print && fake_truth.busy && buffer_used;
    pthread_mutex_lock(&buffer_lock);
    if (flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED || !fake_truth.busy)
        deliver();
    pthread_mutex_unlock(&buffer_lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *records, size_t used, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(CUpti_ActivityKernel9) : records;
    *record = (CUpti_Activity *)next;
    return next < records + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    *timestamp = time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = fake_setting("FAKE_CUPTI_VERSION", 130000);
    return CUPTI_SUCCESS;
}

#define DOES_NOTHING(name, result, ...) \
    CUptiResult name(__VA_ARGS__)       \
    {                                   \
        return result;                  \
    }
#define UNUSED __attribute__((unused))

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context UNUSED, uint32_t stream UNUSED,
                                              size_t *dropped)
{
    *dropped = fake_setting("FAKE_DROPPED_RECORDS", 0);
    return CUPTI_SUCCESS;
}

DOES_NOTHING(cuptiGetResultString, CUPTI_ERROR_INVALID_PARAMETER, CUptiResult a UNUSED,
             const char **b UNUSED)
DOES_NOTHING(cuptiGetCallbackName, CUPTI_ERROR_INVALID_PARAMETER, CUpti_CallbackDomain a UNUSED,
             uint32_t b UNUSED, const char **c UNUSED)
DOES_NOTHING(cuptiActivityGetAttribute, CUPTI_SUCCESS, CUpti_ActivityAttribute a UNUSED,
             size_t *b UNUSED, void *c UNUSED)
DOES_NOTHING(cuptiActivitySetAttribute, CUPTI_SUCCESS, CUpti_ActivityAttribute a UNUSED,
             size_t *b UNUSED, void *c UNUSED)

// NOLINTEND(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)

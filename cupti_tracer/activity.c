#include "cupti_tracer/activity.h"

#include <sys/mman.h>

#include "shim/base/log.h"
#include "shim/count/counter.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"

// Newer versions of these records only add members, so the oldest in CUDA 12 reads them all.
typedef CUpti_ActivityKernel9 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
typedef CUpti_ActivityMemset4 memset_record;
typedef CUpti_ActivityJit cupti_jit_record;

// It holds a default window. Delivering records sooner has CUPTI's thread contend with the
// launches.
enum { HOST_BUFFER_BYTES = 256 << 10 };

static const CUpti_ActivityKind window_kinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_OVERHEAD};

// The default device buffers add 12 MiB and 7 ms to each context.
static struct {
    CUpti_ActivityAttribute attribute;
    size_t ours, original;
} attributes[] = {
    {CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, 64 << 10},
    {CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE, 1},
};

static uint64_t clock_offset;
static _Atomic uint32_t ignored[64];
static _Atomic unsigned ignored_count;
static _Atomic bool stopped;

void activities_ignore(uint32_t correlation)
{
    ignored[ignored_count++ % COUNT_OF(ignored)] = correlation;
}

static bool is_ignored(uint32_t correlation)
{
    for (size_t i = 0; correlation && i < COUNT_OF(ignored); i++)
        if (ignored[i] == correlation)
            return true;
    return false;
}

// An activity that had not finished has no times.
#define HAS_FINISHED(activity) \
    ((activity)->start > clock_offset && (activity)->end >= (activity)->start)
#define RECORD_TIMED(kind, delivery, activity, ...)                                       \
    WRITE_RECORD(kind, HAS_FINISHED(activity) ? (activity)->start - clock_offset : now(), \
                 delivery, .correlation = (activity)->correlationId,                      \
                 .ns = present(HAS_FINISHED(activity)                                     \
                                   ? (int64_t)((activity)->end - (activity)->start)       \
                                   : UNKNOWN),                                            \
                 __VA_ARGS__)

static void record_kernel(const kernel_record *kernel)
{
    if (kernel->graphId || kernel->gridId <= 0 || same_text(kernel->name, MARKER_KERNEL))
        return;
    counter_note_grid_id(kernel->correlationId, kernel->gridId);
    RECORD_TIMED(gpu_time, BATCHED, kernel, .grid_id = present(kernel->gridId));
}

static void record_jit(const cupti_jit_record *jit)
{
    enum jit_operation operation = JIT_CACHE_STORE;
    if (jit->jitOperationType == CUPTI_ACTIVITY_JIT_OPERATION_COMPILE)
        operation = JIT_COMPILE;
    if (jit->jitOperationType == CUPTI_ACTIVITY_JIT_OPERATION_CACHE_LOAD)
        operation = JIT_CACHE_LOAD;
    RECORD_TIMED(jit, BATCHED, jit, .operation = operation, .cache_path = jit->cachePath);
    if (operation == JIT_COMPILE)
        log_line("the driver compiled PTX for %.1f ms", in_milliseconds(jit->end - jit->start));
}

static void record_overhead(const CUpti_ActivityOverhead2 *overhead)
{
    // These kinds came with the record's second version, so its correlation id is there.
    bool module =
        overhead->overheadKind == CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING;
    if (overhead->overheadKind == CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE ||
        overhead->overheadKind == CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION) {
        own_nanoseconds += overhead->end - overhead->start;
    } else if ((module ||
                overhead->overheadKind == CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING) &&
               !is_ignored(overhead->correlationId)) {
        RECORD_TIMED(lazy_load, BATCHED, overhead, .module = module);
    }
}

static void record_activity(const CUpti_Activity *activity)
{
    const copy_record *copy = (const void *)activity;
    const memset_record *fill = (const void *)activity;
    if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        record_kernel((const void *)activity);
    else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY && !copy->graphId)
        RECORD_TIMED(gpu_time, BATCHED, copy, .bytes = present((int64_t)copy->bytes),
                     .with_host = copy->copyKind != CUPTI_ACTIVITY_MEMCPY_KIND_DTOD);
    else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET && !fill->graphId)
        RECORD_TIMED(gpu_time, BATCHED, fill, .bytes = present((int64_t)fill->bytes));
    else if (activity->kind == CUPTI_ACTIVITY_KIND_JIT)
        record_jit((const void *)activity);
    else if (activity->kind == CUPTI_ACTIVITY_KIND_OVERHEAD)
        record_overhead((const void *)activity);
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    void *memory = mmap(NULL, HOST_BUFFER_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    *buffer = memory == MAP_FAILED ? NULL : memory;
    *size = *buffer ? HOST_BUFFER_BYTES : 0;
    *max_records = 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): CUPTI fixes the signature
static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    KEEP_ERRNO;
    size_t dropped = 0;
    if (!stopped && !cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) && dropped)
        end_coverage(EVIDENCE(GPU_TIMES) | EVIDENCE(JIT), BECAUSE(CUPTI_DROPPED));
    // A reader joins these to calls that it has already seen.
    if (!stopped)
        trace_flush();
    for (CUpti_Activity *activity = NULL;
         !stopped && cupti.ActivityGetNextRecord(buffer, used, &activity) == CUPTI_SUCCESS;)
        record_activity(activity);
    if (!stopped)
        counter_settle(SO_FAR);
    if (buffer)
        munmap(buffer, size);
}

CUptiResult activities_start(void)
{
    stopped = false;
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        cupti.ActivityGetAttribute(attributes[i].attribute, &(size_t){sizeof(size_t)},
                                   &attributes[i].original);
        cupti.ActivitySetAttribute(attributes[i].attribute, &(size_t){sizeof(size_t)},
                                   &attributes[i].ours);
    }
    cupti.GetTimestamp(&clock_offset);
    clock_offset -= now();
    CUptiResult result = cupti.ActivityRegisterCallbacks(give_buffer, take_buffer);
    result = result ?: cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_JIT);
    for (size_t i = 0; i < COUNT_OF(window_kinds); i++)
        result = result ?: cupti.ActivityEnable(window_kinds[i]);
    if (result != CUPTI_SUCCESS)
        activities_stop();
    return result;
}

void activities_end_window(void)
{
    for (size_t i = 0; i < COUNT_OF(window_kinds); i++)
        cupti.ActivityDisable(window_kinds[i]);
}

void activities_stop(void)
{
    activities_end_window();
    cupti.ActivityDisable(CUPTI_ACTIVITY_KIND_JIT);
}

void activities_hand_over(void)
{
    stopped = true;
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (attributes[i].original)
            cupti.ActivitySetAttribute(attributes[i].attribute, &(size_t){sizeof(size_t)},
                                       &attributes[i].original);
}

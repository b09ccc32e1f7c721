#include "shim/cuda/call_records.h"

#include "common/launcher.h"
#include "common/procfs.h"
#include "common/results.h"
#include "shim/base/log.h"
#include "shim/base/objects.h"
#include "shim/cuda/driver.h"
#include "shim/cuda/images.h"
#include "shim/cuda/kernels.h"
#include "shim/host/loader.h"
#include "shim/output/coverage.h"
#include "shim/output/process_record.h"
#include "shim/output/trace.h"

// For each call site and error; a loop that fails a million times is counted, not listed.
enum { MAX_FAILURES = 32, LARGE_RESERVATION = 128 << 20 };

static _Atomic unsigned failures[1024];
_Atomic bool runtime_calls_are_reported;

const char *runtime_api(void)
{
    if (self.wrapped_api)
        return self.wrapped_api;
    // CUPTI may have been stopped in the middle of a call, and then never reports its end.
    return runtime_calls_are_reported ? self.reported_api : NULL;
}

#define FIELDS_OF(call)                                                                  \
    .id = (int64_t)(call)->id, .tid = present(thread_id()), .name = (call)->entry->name, \
    .class = call_classes[(call)->entry->kind], .api = runtime_api(),                    \
    .device = present((call)->device)

void record_entry(const struct call *call, bool with_stack)
{
    struct stack stack = {0};
    if (with_stack) {
        OWN_WORK;
        stack = record_stack();
    }
    WRITE_RECORD(enter, now(), AT_ONCE | (call->entry->kind == CALL_INIT ? INHERITED : 0),
                 FIELDS_OF(call), WITH_STACK(stack));
}

static void add_geometry(struct call_record *record, const CUlaunchConfig *config)
{
    record->grid = (struct triple){true, config->gridDimX, config->gridDimY, config->gridDimZ};
    record->block = (struct triple){true, config->blockDimX, config->blockDimY, config->blockDimZ};
    record->shared_bytes = config->sharedMemBytes;
}

static void add_stack(struct call_record *record)
{
    struct stack stack = record_stack();
    record->stack = stack.innermost;
    record->phase = stack.stage;
}

static void add_operation(struct call_record *record, const struct call *call)
{
    const struct operation *is = &call->operation;
    record->route = is->route;
    if (is->route == ROUTE_UNKNOWN || is->route == ROUTE_COPY_ENGINE)
        return;
    record->to = is->to;
    record->from = is->from;
    record->width = (int64_t)is->width;
    record->rows = (int64_t)is->rows;
    record->layers = (int64_t)is->layers;
    record->to_pitch = (int64_t)is->to_pitch;
    record->from_pitch = (int64_t)is->from_pitch;
    record->value_bytes = (int64_t)is->value_bytes;
    record->site = call->site;
}

// Without a context there is nobody to ask.
static void add_free_memory(struct call_record *record)
{
    OWN_WORK;
    size_t free_bytes, total;
    CUcontext context = NULL;
    driver.current_context(&context);
    if (!context)
        return;
    IN_CONTEXT(context);
    if (driver.memory_info(&free_bytes, &total) != CUDA_SUCCESS)
        return;
    record->free_bytes = present((int64_t)free_bytes);
    record->total_bytes = present((int64_t)total);
}

static void add_arguments(struct call_record *record, const struct call *call)
{
    const uint64_t *a = call->arguments;
    if (record->class == CLASS_ALLOCATE && call->entry->subject >= 0)
        record->bytes = present((int64_t)(call_subject(call) & INT64_MAX));
    add_operation(record, call);
    if (call->entry->kind == CALL_VERSION && !call->result)
        record->version = present(*(const int *)a[0]);
    if (call->entry->kind == CALL_LAUNCH)
        add_geometry(record, &(CUlaunchConfig){a[1], a[2], a[3], a[4], a[5], a[6], a[7]});
    if (call->entry->kind == CALL_LAUNCH_CONFIGURED && a[0])
        add_geometry(record, (const CUlaunchConfig *)a[0]);
}

static struct optional kernel_attribute(const struct call *call, CUfunction_attribute attribute)
{
    OWN_WORK;
    int value = 0;
    void *kernel = (void *)call_subject(call);
    CUresult result = is_library_kernel(kernel)
                          ? driver.kernel_attribute(&value, attribute, kernel, call->device)
                          : driver.function_attribute(&value, attribute, kernel);
    return present(result == CUDA_SUCCESS ? value : UNKNOWN);
}

// These explain a refused launch, or one that made the driver reserve memory.
static void add_kernel_needs(struct call_record *record, const struct call *call)
{
    record->registers = kernel_attribute(call, CU_FUNC_ATTRIBUTE_NUM_REGS);
    record->max_threads = kernel_attribute(call, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    record->local_bytes = kernel_attribute(call, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
}

static void log_call(const struct call *call)
{
    struct object from;
    if (call_failed(call))
        log_line("%s failed with error %d (%s)", call->entry->name, call->result,
                 result_meaning(call->result));
    else if (call->entry->kind == CALL_INIT && log_is_on())
        log_line("cuInit in %.1f ms, called from %s", in_milliseconds(call->end - call->start),
                 object_at(call->caller, &from) && *from.path ? file_name(from.path)
                                                              : program_invocation_short_name);
}

// A library that probes a thousand times must not use up the records for another caller's failure.
static bool is_new_failure(const void *function, const void *caller, int result)
{
    const uintptr_t site[] = {(uintptr_t)function, (uintptr_t)caller, result};
    return within_budget(&failures[hash_bytes(site, sizeof site) % COUNT_OF(failures)],
                         MAX_FAILURES, 0);
}

static unsigned delivery_of(const struct call *call, bool notable)
{
    enum call_kind kind = call->entry->kind;
    if (kind == CALL_INIT || kind == CALL_NVML_INIT)
        return AT_ONCE | INHERITED;
    if (notable || call->entry->traits & RARE)
        return AT_ONCE;
    return call->entry->traits & OPERATION && !call->loaded_module ? ROUTINE : BATCHED;
}

void record_call(struct call *call, bool has_stack)
{
    bool failed = call_failed(call);
    bool notable = failed && is_new_failure(call->entry, call->caller, call->result);
    if (failed && !notable && !(call->in_window && call->entry->traits & OPERATION) &&
        !(call->entry->traits & RARE && call->id) && !call->loaded_module &&
        !call->took_driver_memory)
        return;
    call->id = call->id ?: next_call_id();
    struct call_record record = {
        FIELDS_OF(call),
        .result = failed ? call->result : 0,
        .late = !call->in_window,
        .correlation = call->correlation,
        .function = call->function ? (int64_t)call->function->id : 0,
        .captured = call->captured,
    };
    if (call->start)
        record.ns = present((int64_t)(call->end - call->start - call->write_nanoseconds));
    record.gpu_bytes = call->gpu_bytes;
    add_arguments(&record, call);
    describe_code_origin(call, &record);
    if (notable && call->result == CUDA_ERROR_OUT_OF_MEMORY)
        add_free_memory(&record);
    if ((notable || call->gpu_bytes > LARGE_RESERVATION) && call->function && call->function->name)
        add_kernel_needs(&record, call);
    if (!has_stack && (notable || call->took_driver_memory || call->entry->kind == CALL_NVML_INIT ||
                       call->entry->kind == CALL_COMPILE))
        add_stack(&record);
    write_record(RECORD_call, call->start ?: now(), delivery_of(call, notable), &record);
    // The runtime makes such calls itself as it shuts down; only the stack tells them apart.
    if ((notable || !failed) && call->entry->kind != CALL_GET_CONTEXT)
        log_call(call);
}

void record_runtime_failure(const char *name, int result, const struct refused_launch *launch)
{
    bool notable = is_new_failure(name, NULL, result);
    if (!notable && !launch)
        return;
    trace_open();
    struct call_record record = {.id = (int64_t)next_call_id(),
                                 .tid = present(thread_id()),
                                 .name = name,
                                 .class = CLASS_RUNTIME,
                                 .result = result};
    if (notable)
        add_stack(&record);
    const struct function *function =
        launch && launch->kernel ? function_named(launch->kernel) : NULL;
    if (function)
        record.function = (int64_t)function->id;
    if (launch)
        add_geometry(&record, &launch->geometry);
    write_record(RECORD_call, now(), notable ? AT_ONCE : BATCHED, &record);
    if (notable)
        log_line("%s failed with error %d (%s)", name, result, result_meaning(result));
}

void record_driver(const struct call *init)
{
    enum { FIRST_TO_NAME_KERNELS = 12030 };
    struct placement placement;
    int version = 0;
    CUmoduleLoadingMode mode = 0;
    struct buffer module_version = {0}, environment = {0};
    OWN_WORK;
    driver.version(&version);
    names_come_from_look_ups = version < FIRST_TO_NAME_KERNELS;
    placement_read(&placement);
    list_environment(&environment);
    struct driver_record record = {.cuda = present(version ?: UNKNOWN),
                                   .rank = present(placement.rank),
                                   .size = present(placement.size),
                                   .environment = texts_in(&environment)};
    if (init->result == CUDA_SUCCESS && driver.loading_mode(&mode) == CUDA_SUCCESS)
        record.loading = mode == CU_MODULE_EAGER_LOADING ? LOADING_EAGER : LOADING_LAZY;
    if (read_whole_file("/sys/module/nvidia/version", &module_version) && module_version.length) {
        module_version.data[strcspn(module_version.data, "\n")] = '\0';
        record.kernel_module = module_version.data;
    }
    write_record(RECORD_driver, now(), AT_ONCE | INHERITED, &record);
    buffer_free(&module_version);
    buffer_free(&environment);
}

ON(forked_child)
{
    memset(failures, 0, sizeof failures);
    runtime_calls_are_reported = false;
}

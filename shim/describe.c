#include "shim/describe.h"

#include "cupti_tracer/tracer.h"
#include "shim/driver.h"
#include "shim/header.h"
#include "shim/images.h"
#include "shim/kernels.h"
#include "shim/log.h"
#include "shim/objects.h"
#include "shim/record.h"
#include "shim/stack.h"
#include "trace/procfs.h"
#include "trace/results.h"

// For each function; a loop that fails a million times is counted, not listed.
enum { MAX_FAILURES = 32, LARGE_RESERVATION = 128 << 20 };

static _Atomic uint64_t last_call_id;
static _Atomic unsigned failures[EXPORT_SLOTS], runtime_failures;

uint64_t next_call_id(void)
{
    return ++last_call_id;
}

const char *runtime_api(void)
{
    // CUPTI may have been stopped in the middle of a call, and then never reports its end.
    return self.wrapped_api ?: cupti_is_recording() ? self.reported_api : NULL;
}

static struct buffer *begin_call_record(enum record_kind kind, const struct call *call,
                                        uint64_t time)
{
    struct buffer *out = record_begin(kind, time);
    put_int(out, "id", (int64_t)call->id);
    put_int(out, "tid", thread_id());
    put_text(out, "name", call->entry->name);
    put_text(out, "class", call_class_labels[call_classes[call->entry->kind]]);
    put_text(out, "api", runtime_api());
    if (call->device >= 0)
        put_int(out, "device", call->device);
    return out;
}

void record_entry(const struct call *call, bool with_stack)
{
    struct buffer stack = {0};
    if (with_stack) {
        OWN_WORK;
        capture_stack(&stack);
    }
    put_stack(begin_call_record(RECORD_enter, call, now()), &stack);
    record_end(AT_ONCE | (call->entry->kind == CALL_INIT ? INHERITED : 0));
}

static void put_geometry(struct buffer *out, const CUlaunchConfig *config)
{
    put_triple(out, "grid", (unsigned[]){config->gridDimX, config->gridDimY, config->gridDimZ});
    put_triple(out, "block", (unsigned[]){config->blockDimX, config->blockDimY, config->blockDimZ});
    if (config->sharedMemBytes)
        put_int(out, "shared_bytes", config->sharedMemBytes);
}

static void put_details(struct buffer *out, const struct call *call)
{
    if (call->function)
        put_int(out, "function", (int64_t)call->function->id);
    if (call->captured)
        put_flag(out, "captured", true);
    if (call->correlation)
        put_int(out, "correlation", call->correlation);
    if (!call->in_window)
        put_flag(out, "late", true);
    if (call_classes[call->entry->kind] == CLASS_ALLOCATE && call->entry->subject >= 0)
        put_int(out, "bytes", (int64_t)(call_subject(call) & INT64_MAX));
    if (call->entry->kind == CALL_VERSION && !call->result)
        put_int(out, "version", *(const int *)call->arguments[0]);
    if (call->gpu_bytes && !call->memory_unread)
        put_int(out, "gpu_bytes", call->gpu_bytes);
    if (call->host_bytes && !call->memory_unread)
        put_int(out, "host_bytes", call->host_bytes);
    const uint64_t *a = call->arguments;
    if (call->entry->kind == CALL_LAUNCH)
        put_geometry(out, &(CUlaunchConfig){a[1], a[2], a[3], a[4], a[5], a[6], a[7]});
    if (call->entry->kind == CALL_LAUNCH_CONFIGURED && a[0])
        put_geometry(out, (const CUlaunchConfig *)a[0]);
}

struct kernel_needs {
    int registers, max_threads, local_bytes;
};

// These explain a refused launch, or one that made the driver reserve memory.
static struct kernel_needs needs_of(const struct call *call)
{
    static const CUfunction_attribute attributes[] = {CU_FUNC_ATTRIBUTE_NUM_REGS,
                                                      CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                                      CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES};
    int values[COUNT_OF(attributes)] = {0};
    OWN_WORK;
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (is_library_kernel((const void *)call_subject(call)))
            driver.kernel_attribute(&values[i], attributes[i], (CUkernel)call_subject(call),
                                    call->device);
        else
            driver.function_attribute(&values[i], attributes[i], (CUfunction)call_subject(call));
    return (struct kernel_needs){values[0], values[1], values[2]};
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

void record_call(struct call *call, bool has_stack)
{
    bool failed = call_failed(call);
    bool notable = failed && within_budget(&failures[call->entry - entry_points], MAX_FAILURES);
    if (failed && !notable && !(call->in_window && call->entry->traits & OPERATION) &&
        !(call->entry->traits & RARE && call->id))
        return;
    struct buffer stack = {0};
    struct code_origin origin = find_code_origin(call);
    bool remarkable =
        notable || call->gpu_bytes > LARGE_RESERVATION || call->entry->kind == CALL_NVML_INIT;
    struct kernel_needs needs = remarkable && call->function && call->function->name
                                    ? needs_of(call)
                                    : (struct kernel_needs){0};
    if (remarkable && !has_stack && (notable || call_classes[call->entry->kind] != CLASS_ALLOCATE))
        capture_stack(&stack);
    call->id = call->id ?: next_call_id();

    struct buffer *out = begin_call_record(RECORD_call, call, call->start ?: now());
    if (call->start)
        put_int(out, "ns", (int64_t)(call->end - call->start - call->write_nanoseconds));
    if (failed)
        put_int(out, "result", call->result);
    put_details(out, call);
    put_code_origin(out, call, &origin);
    if (needs.registers) {
        put_int(out, "registers", needs.registers);
        put_int(out, "max_threads", needs.max_threads);
        put_int(out, "local_bytes", needs.local_bytes);
    }
    put_stack(out, &stack);
    record_end(
        (notable || call->entry->traits & RARE ? AT_ONCE : BATCHED) |
        (call->entry->kind == CALL_INIT || call->entry->kind == CALL_NVML_INIT ? INHERITED : 0));
    // The runtime makes such calls itself as it shuts down; only the stack tells them apart.
    if ((notable || !failed) && call->entry->kind != CALL_GET_CONTEXT)
        log_call(call);
}

void record_runtime_failure(const char *name, int result, const struct refused_launch *launch)
{
    bool notable = within_budget(&runtime_failures, 4 * MAX_FAILURES);
    if (!notable && !launch)
        return;
    struct buffer stack = {0};
    trace_open();
    if (notable)
        capture_stack(&stack);
    const struct function *function =
        launch && launch->kernel ? function_named(launch->kernel) : NULL;
    struct buffer *out = record_begin(RECORD_call, now());
    put_int(out, "id", (int64_t)next_call_id());
    put_int(out, "tid", thread_id());
    put_text(out, "name", name);
    put_text(out, "class", call_class_labels[CLASS_RUNTIME]);
    put_int(out, "result", result);
    if (function)
        put_int(out, "function", (int64_t)function->id);
    if (launch)
        put_geometry(out, &launch->geometry);
    put_stack(out, &stack);
    record_end(notable ? AT_ONCE : BATCHED);
    if (notable)
        log_line("%s failed with error %d (%s)", name, result, result_meaning(result));
}

void record_driver(const struct call *init)
{
    int version = 0;
    CUmoduleLoadingMode mode = 0;
    struct buffer module_version = {0};
    OWN_WORK;
    driver.version(&version);
    if (init->result == CUDA_SUCCESS)
        driver.loading_mode(&mode);
    read_whole_file("/sys/module/nvidia/version", &module_version);

    struct buffer *out = record_begin(RECORD_driver, now());
    if (version)
        put_int(out, "cuda", version);
    put_text(out, "loading", !mode ? NULL : mode == CU_MODULE_EAGER_LOADING ? "EAGER" : "LAZY");
    if (module_version.length)
        put_text_span(out, "kernel_module", module_version.data,
                      strcspn(module_version.data, "\n"));
    put_variables(out);
    record_end(AT_ONCE | INHERITED);
    buffer_free(&module_version);
}

void describe_reset_in_child(void)
{
    memset(failures, 0, sizeof failures);
    runtime_failures = 0;
}

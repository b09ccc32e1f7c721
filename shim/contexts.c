#include "shim/contexts.h"

#include "cupti_tracer/tracer.h"
#include "shim/counter.h"
#include "shim/describe.h"
#include "shim/driver.h"
#include "shim/idle.h"
#include "shim/kernels.h"
#include "shim/log.h"
#include "shim/marker.h"
#include "shim/names.h"
#include "shim/record.h"
#include "shim/window.h"

enum { MAX_CONTEXTS = 256 };

// Long enough for a time slice on a GPU that other processes share.
#define MARKER_PATIENCE MILLISECONDS(100)

// For the short kernels that programs leave behind them as they end.
#define LAST_WORK_PATIENCE MILLISECONDS(2)

struct context {
    _Atomic(CUcontext) handle; // NULL for a free entry
    _Atomic uint64_t id;
    _Atomic int device;
    _Atomic bool primary;
    struct marker marker;
};

struct device {
    // Held from a context's creation to its first marker, so that no other thread has it sooner.
    pthread_mutex_t lock;
    _Atomic int holder, primary_references;
    struct late_totals entered; // how much of the work after the window the counter has been given
};

// The maintenance lock guards changes to the contexts.
static struct context contexts[MAX_CONTEXTS];
static _Atomic unsigned contexts_used, live_contexts;
static struct device devices[MAX_DEVICES];
_Atomic int only_device = NO_DEVICE;

#define each(context) \
    for (struct context *context = contexts; context < contexts + contexts_used; context++)

static struct context *find_context(CUcontext handle)
{
    each(context)
        if (context->handle == handle)
            return context;
    return NULL;
}

static struct context *find_primary(int device)
{
    each(context)
        if (context->handle && context->primary && context->device == device)
            return context;
    return NULL;
}

unsigned live_context_count(void)
{
    return live_contexts;
}

void locate_call(struct call *call)
{
    call->device = atomic_load_explicit(&only_device, memory_order_relaxed);
    self.depth++;
    call->context = NULL;
    if (call->entry->traits & QUEUES && (uintptr_t)call->stream > (uintptr_t)CU_STREAM_PER_THREAD)
        driver.stream_context(call->stream, &call->context);
    else
        driver.current_context(&call->context);
    if (call->device == SEVERAL_DEVICES) {
        const struct context *context = call->context ? find_context(call->context) : NULL;
        if (context)
            call->device = context->device;
        else if (driver.current_device(&call->device) !=
                 CUDA_SUCCESS) // a green context has no entry
            call->device = NO_DEVICE;
    }
    self.depth--;
    call->device = call->device < MAX_DEVICES ? call->device : NO_DEVICE;
}

// Gives the counter all that was only counted since the last time, as one call.
static struct late_totals enter_late_work(int device)
{
    struct late_totals totals = late_totals(device), *entered = &devices[device].entered;
    if (totals.calls != entered->calls) {
        struct counted_call late = {
            .suspect.name = "graph instantiation or a failed launch",
            .device = device,
            .ids = totals.ids - entered->ids,
            .may_cause = true,
            .opaque = totals.opaque_calls != entered->opaque_calls,
        };
        counter_leave(counter_enter(&late), &late);
        *entered = totals;
    }
    return totals;
}

static bool has_finished(const struct context *context)
{
    // Asking would end a capture.
    return !active_captures && context_finishes_within(context->handle, LAST_WORK_PATIENCE);
}

bool all_contexts_have_finished(void)
{
    each(context)
        if (context->handle && !has_finished(context))
            return false;
    return true;
}

static void read_grid_counter(struct context *context, enum counter_reading reading)
{
    struct late_totals before = enter_late_work(context->device);
    if (reading == WHILE_IDLE && !(counter_devices_needing_marker() >> context->device & 1))
        return;
    if (reading == BEFORE_TEARDOWN && (!marker_can_run(&context->marker) || !has_finished(context)))
        return;
    struct counted_call read = {.device = context->device, .awaits_id = true};
    struct interval *interval = counter_enter(&read);
    read.ids = marker_read(&context->marker, MARKER_PATIENCE, &read.grid_id);
    read.awaits_id = false;
    names_collect(NULL);
    // Launches after the window are not entered, so only these totals show one beside the marker.
    struct late_totals after = late_totals(context->device);
    if (!window_is_open() &&
        (after.others_in_driver || before.others_in_driver || after.calls != before.calls))
        read.grid_id = 0;
    counter_leave(interval, &read);
}

void read_grid_counters(enum counter_reading reading)
{
    uint64_t done = 0;
    each(context) {
        if (context->handle && context->marker.function && !(done >> context->device & 1)) {
            done |= UINT64_C(1) << context->device;
            read_grid_counter(context, reading);
        }
    }
}

void enter_all_late_work(void)
{
    for (int device = 0; device < MAX_DEVICES; device++)
        enter_late_work(device);
}

static bool primary_is_active(int device)
{
    OWN_WORK;
    unsigned flags;
    int active = 0;
    driver.primary_state(device, &flags, &active);
    return active;
}

static void record_context(const struct context *context, const struct call *call)
{
    char name[128] = "";
    CUuuid uuid;
    int major = 0, minor = 0, processors = 0, threads = 0;
    size_t stack_limit = 0;
    bool has_uuid;
    {
        OWN_WORK;
        IN_CONTEXT(*(CUcontext *)call->arguments[0]);
        driver.limit(&stack_limit, CU_LIMIT_STACK_SIZE);
        driver.device_attribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                                context->device);
        driver.device_attribute(&threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                                context->device);
        driver.device_name(name, sizeof name, context->device);
        has_uuid = driver.device_uuid(&uuid, context->device) == CUDA_SUCCESS;
        driver.device_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                context->device);
        driver.device_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                context->device);
    }
    struct buffer *out = record_begin(RECORD_context, call->end);
    put_int(out, "call", (int64_t)call->id);
    put_int(out, "device", context->device);
    put_flag(out, "primary", context->primary);
    put_text(out, "gpu", *name ? name : NULL);
    if (has_uuid)
        put_hex_bytes(out, "uuid", uuid.bytes, sizeof uuid.bytes);
    if (major)
        put_int(out, "architecture", major * 10 + minor);
    if (stack_limit && processors && threads) {
        put_int(out, "stack_limit", (int64_t)stack_limit);
        put_int(out, "resident_threads", (int64_t)processors * threads);
    }
    record_end(AT_ONCE);
    log_line("context on GPU %d (%s) in %.1f ms, by %s", context->device, name,
             in_milliseconds(call->end - call->start), runtime_api() ?: call->entry->name);
}

static void add_context(const struct call *call)
{
    struct context created = {.device = call->device,
                              .id = call->id,
                              .primary = call->entry->kind == CALL_RETAIN_PRIMARY};
    CUcontext handle = *(CUcontext *)call->arguments[0];
    record_context(&created, call);
    int expected = NO_DEVICE;
    if (!atomic_compare_exchange_strong(&only_device, &expected, call->device) &&
        expected != call->device)
        only_device = SEVERAL_DEVICES;
    live_contexts++;
    if (devices[call->device].holder == thread_id() && !call->joined_context)
        marker_load(&created.marker, handle);

    if (!begin_maintenance(SECONDS(1)))
        return;
    struct context *context = find_context(NULL)
                                  ?: contexts_used < MAX_CONTEXTS ? &contexts[contexts_used++]
                                                                  : NULL;
    if (context) {
        context->id = created.id;
        context->device = created.device;
        context->primary = created.primary;
        context->marker = created.marker;
        context->handle = handle;
        read_grid_counter(context, AFTER_CREATION);
    }
    counter_settle(SO_FAR);
    end_maintenance();
}

static struct context *context_to_destroy(const struct call *call)
{
    if (call->entry->kind == CALL_DESTROY_CONTEXT)
        return call->arguments[0] ? find_context((CUcontext)call->arguments[0]) : NULL;
    bool last =
        call->entry->kind == CALL_RESET_PRIMARY || devices[call->device].primary_references <= 1;
    return last ? find_primary(call->device) : NULL;
}

static bool prepare_teardown(struct call *call)
{
    struct context *context = context_to_destroy(call);
    if (!context || process_is_past_cuda)
        return false;
    call->context = context->handle;
    names_check_for_faults();
    if (!begin_maintenance(SECONDS(1))) {
        markers_stop("a context was destroyed while ctxtrace was busy");
        return true;
    }
    read_grid_counter(context, BEFORE_TEARDOWN);
    cupti_flush(FLUSH_FINISHED,
                live_contexts == 1 && cupti_flush_may_wait() && has_finished(context));
    counter_settle(SO_FAR);
    context->marker.function = NULL; // it goes with the context
    end_maintenance();
    return true;
}

static void finish_teardown(const struct call *call)
{
    struct context *context = find_context(call->context);
    if (!context || (context->primary && primary_is_active(context->device)))
        return;
    struct buffer *out = record_begin(RECORD_context_end, call->end);
    put_int(out, "context", (int64_t)context->id);
    record_end(AT_ONCE);
    log_line("context on GPU %d destroyed by %s", context->device,
             runtime_api() ?: call->entry->name);
    bool maintaining = begin_maintenance(SECONDS(1));
    if (maintaining) // else its page stays, since another thread may be polling it
        marker_forget(&context->marker);
    context->handle = NULL;
    if (maintaining)
        end_maintenance();
    live_contexts--;
    kernel_generation++;
}

static bool creates_context(const struct call *call)
{
    return call->entry->kind == CALL_CREATE_CONTEXT || call->entry->kind == CALL_RETAIN_PRIMARY;
}

bool contexts_before(struct call *call)
{
    if (call->entry->kind != CALL_DESTROY_CONTEXT) {
        call->device = (int)call_subject(call);
        if (call->device < 0 || call->device >= MAX_DEVICES) {
            call->device = NO_DEVICE;
            return true;
        }
    }
    if (!creates_context(call))
        return prepare_teardown(call);

    struct device *device = &devices[call->device];
    if (lock_within(&device->lock, SECONDS(5)))
        device->holder = thread_id();
    if (call->entry->kind == CALL_RETAIN_PRIMARY && find_primary(call->device))
        return false;
    // A green context retains the primary one unseen, and may be running kernels in it.
    call->joined_context =
        call->entry->kind == CALL_RETAIN_PRIMARY && primary_is_active(call->device);
    window_read_if_idle();
    return true;
}

void contexts_after(struct call *call)
{
    bool succeeded = call->result == CUDA_SUCCESS;
    if (succeeded && call->context && !creates_context(call))
        finish_teardown(call);
    if (call->device < 0)
        return;
    struct device *device = &devices[call->device];
    if (succeeded && call->entry->kind == CALL_RETAIN_PRIMARY)
        device->primary_references++;
    if (succeeded && call->entry->kind == CALL_RELEASE_PRIMARY && device->primary_references > 0)
        device->primary_references--;
    if (succeeded && call->id && creates_context(call))
        add_context(call);
    if (creates_context(call) && device->holder == thread_id()) {
        device->holder = 0;
        unlock(&device->lock);
    }
}

void contexts_reset_in_child(void)
{
    memset(devices, 0, sizeof devices);
    contexts_used = 0;
    live_contexts = 0;
    only_device = NO_DEVICE;
}

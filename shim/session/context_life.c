#include "shim/session/context_life.h"

#include "shim/base/log.h"
#include "shim/count/counter.h"
#include "shim/count/maintenance.h"
#include "shim/count/readings.h"
#include "shim/cuda/call_records.h"
#include "shim/cuda/driver.h"
#include "shim/cuda/kernels.h"
#include "shim/cuda/source.h"
#include "shim/memory/holders.h"
#include "shim/memory/uses.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"
#include "shim/session/window.h"

static struct device {
    // Held from a context's creation to its first marker, so that no other thread has it sooner.
    struct lock lock;
    _Atomic int holder, primary_references;
} devices[MAX_DEVICES];
_Static_assert(RANK_DEVICE == 0, "the rank of a zeroed lock");

static bool primary_is_active(int device)
{
    OWN_WORK;
    unsigned flags;
    int active = 0;
    driver.primary_state(device, &flags, &active);
    return active;
}

static int64_t device_attribute(int device, CUdevice_attribute attribute)
{
    int value = 0;
    return driver.device_attribute(&value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

static int64_t resident_threads(int device)
{
    OWN_WORK;
    return device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
           device_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
}

static void record_context(const struct call *call, CUcontext handle)
{
    int device = call->device;
    char name[128] = "", uuid_text[2 * sizeof(CUuuid) + 1];
    struct context_record record = {.call = (int64_t)call->id,
                                    .device = present(device),
                                    .primary = call->entry->kind == CALL_RETAIN_PRIMARY};
    {
        OWN_WORK;
        IN_CONTEXT(handle);
        CUuuid uuid;
        size_t stack_limit = 0;
        driver.limit(&stack_limit, CU_LIMIT_STACK_SIZE);
        if (driver.device_name(name, sizeof name, device) == CUDA_SUCCESS)
            record.gpu = name;
        if (driver.device_uuid(&uuid, device) == CUDA_SUCCESS)
            record.uuid = write_hex(&uuid, sizeof uuid, uuid_text);
        int64_t architecture =
            device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
            device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);

        record.architecture = present(architecture ?: UNKNOWN);
        record.stack_limit = present((int64_t)stack_limit ?: UNKNOWN);
        record.resident_threads = present(resident_threads(device) ?: UNKNOWN);
    }
    write_record(RECORD_context, call->end, AT_ONCE, &record);
    log_line("context on GPU %d (%s) in %.1f ms, by %s", device, name,
             in_milliseconds(call->end - call->start), runtime_api() ?: call->entry->name);
}

static void add_context(const struct call *call)
{
    CUcontext handle = *(CUcontext *)call->arguments[0];
    struct marker marker = {0};
    record_context(call, handle);
    note_context_on(call->device);
    if (devices[call->device].holder == thread_id() && !call->joined_context)
        marker_load(&marker, handle);

    if (!begin_maintenance(SECONDS(1)))
        return;
    struct context *context = free_context_entry();
    if (context) {
        context->id = call->id;
        context->device = call->device;
        context->primary = call->entry->kind == CALL_RETAIN_PRIMARY;
        *marker_of(context) = marker;
        context->handle = handle;
        read_grid_counter(context, AFTER_CREATION);
    } else {
        end_coverage(EVIDENCE(CONTEXTS), BECAUSE(TOO_MANY, NUMBER_AS_DETAIL(MAX_CONTEXTS)));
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

static bool only_context_has_finished(void)
{
    return live_contexts == 1 && all_contexts_have_finished();
}

static bool prepare_teardown(struct call *call)
{
    struct context *context = context_to_destroy(call);
    if (!context || process_is_past_cuda)
        return false;
    call->context = context->handle;
    TELL_SOURCE(before_teardown);
    if (!begin_maintenance(SECONDS(1))) {
        markers_stop(BECAUSE(BUSY_AT_TEARDOWN));
        return true;
    }
    read_grid_counter(context, BEFORE_TEARDOWN);
    deliver_if_safe(false, only_context_has_finished);
    counter_settle(SO_FAR);
    marker_of(context)->function = NULL; // it goes with the context
    end_maintenance();
    return true;
}

static void finish_teardown(const struct call *call)
{
    struct context *context = find_context(call->context);
    if (!context || (context->primary && primary_is_active(context->device)))
        return;
    WRITE_RECORD(context_end, call->end, AT_ONCE, .context = (int64_t)context->id);
    log_line("context on GPU %d destroyed by %s", context->device,
             runtime_api() ?: call->entry->name);
    bool maintaining = begin_maintenance(SECONDS(1));
    if (maintaining) // else its page stays, since another thread may be polling it
        marker_forget(marker_of(context));
    context->handle = NULL;
    if (maintaining)
        end_maintenance();
    if (!--live_contexts)
        note_free(MANAGED_PARENT);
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
    note_new_context(call->device, driver_has_started ? resident_threads(call->device) : 0);
    if (window_is_open())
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

ON(forked_child)
{
    memset(devices, 0, sizeof devices);
}

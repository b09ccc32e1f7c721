#include "shim/memory/uses.h"

#include <stdlib.h>

#include "common/procfs.h"
#include "shim/base/self.h"
#include "shim/cuda/contexts.h"
#include "shim/cuda/operations.h"
#include "shim/cuda/sites.h"
#include "shim/cuda/threads.h"
#include "shim/memory/holders.h"
#include "shim/output/trace.h"

// Measured on driver 580, which allocates GPU memory in such pages.
enum { PAGE = 2 << 20, DEFAULT_HEAP = 8 << 20, DEFAULT_STACK = 1024 };
enum { MOST_CALLS_NAMED = 5000 };

static struct device {
    _Atomic uint64_t resident_threads;
    _Atomic uint64_t awaited_heap; // its size, or 0 once it is there
    _Atomic uint64_t object;       // the kernel module's name for the device
} devices[MAX_DEVICES];

// The driver frees the thread stacks just before it allocates them in another size, in one call.
// This is the number of the thread's call that has just freed them, plus 1; or 0.
static THREAD_LOCAL uint64_t freed_stacks_in;

static uint64_t current_call_number(void)
{
    return 1 + (self.thread ? self.thread->calls : 0);
}

static uint64_t size_of_heap(uint64_t limit)
{
    return (limit + PAGE - 1) / PAGE * PAGE + PAGE;
}

void note_new_context(int device, uint64_t resident_threads)
{
    devices[device].resident_threads = resident_threads;
    devices[device].awaited_heap = size_of_heap(DEFAULT_HEAP);
}

static bool is_in_class(const struct call *call, enum call_class class)
{
    return call && call_classes[call->entry->kind] == class;
}

static int device_of(uint64_t parent, enum memory_place place, const struct call *call)
{
    if (place != MEMORY_GPU)
        return NO_DEVICE;
    if (is_in_class(call, CLASS_CONTEXT) && call->device >= 0) {
        devices[call->device].object = parent;
        return call->device;
    }
    for (int device = 0; device < MAX_DEVICES; device++)
        if (devices[device].object == parent)
            return device;
    return only_device < 0 ? NO_DEVICE : only_device;
}

// A new context's stacks are the limit for each resident thread, and under 1 KiB more for each.
// Under eager loading, modules follow them.
static enum memory_use use_in_new_context(struct call *call, int device, uint64_t bytes)
{
    uint64_t threads = device < 0 ? 0 : devices[device].resident_threads;
    if (call->has_stacks)
        return device < 0 ? USE_CONTEXT : USE_CODE;
    call->has_stacks = threads && bytes / threads - DEFAULT_STACK < 1024;
    return call->has_stacks ? USE_STACKS : USE_CONTEXT;
}

static enum memory_use use_for_kernels(const struct call *call, int device, enum memory_place place,
                                       uint64_t bytes)
{
    if (place == MEMORY_PINNED)
        return bytes > PAGE && bytes % PAGE ? USE_PRINTF : USE_OTHER;
    uint64_t heap = bytes;
    if (device >= 0 && is_in_class(call, CLASS_LAUNCH) &&
        atomic_compare_exchange_strong(&devices[device].awaited_heap, &heap, 0))
        return USE_HEAP;
    return call->foreign_ids ? USE_DEVICE_RUNTIME : USE_CODE;
}

static enum memory_use use_of(struct call *call, int device, enum memory_place place,
                              uint64_t bytes)
{
    if (freed_stacks_in == current_call_number() && place == MEMORY_GPU)
        return USE_STACKS;
    if (self.own)
        return USE_TRACER;
    if (!call)
        return USE_OTHER;
    if (is_in_class(call, CLASS_ALLOCATE))
        return USE_REQUESTED;
    if (is_in_class(call, CLASS_CONTEXT) || is_in_class(call, CLASS_INIT))
        return use_in_new_context(call, device, bytes);
    if (is_in_class(call, CLASS_LAUNCH) || is_in_class(call, CLASS_USE) ||
        is_in_class(call, CLASS_LOAD))
        return use_for_kernels(call, device, place, bytes);
    if (call->entry->kind == CALL_SET_LIMIT)
        return USE_LIMITS;
    bool is_for_graph =
        is_in_class(call, CLASS_GRAPH) || call->entry->kind == CALL_INSTANTIATE_GRAPH;
    return is_for_graph ? USE_GRAPHS : USE_OTHER;
}

// What the driver takes for itself points to its call's record. The rest has a stack of its own.
static void add_origin(struct holder_record *holder, struct call *call)
{
    static _Atomic unsigned calls_named;
    if (self.own)
        return;
    if (call)
        holder->name = call->entry->name;
    if (call && holder->use != USE_REQUESTED && holder->use != USE_GRAPHS &&
        (call->took_driver_memory || (calls_named < MOST_CALLS_NAMED && ++calls_named))) {
        call->id = call->id ?: next_call_id();
        call->took_driver_memory = true;
        holder->call = (int64_t)call->id;
        return;
    }
    if (self.locks) // unwinding takes the loader's
        return;
    holder->site = call && call->site ? call->site : whole_site();
    if (call && holder->use == USE_REQUESTED)
        call->site = holder->site; // a pool grows by many requests at once
}

void note_driver_allocation(uint64_t key, uint64_t parent, enum memory_place place, uint64_t bytes)
{
    struct call *call = self.own ? NULL : self.call;
    int device = device_of(parent, place, call);
    struct holder_record holder = {
        .place = place, .use = use_of(call, device, place, bytes), .device = present(device)};
    freed_stacks_in = 0;
    add_origin(&holder, call);
    note_allocation(key, parent, bytes, &holder);
    if (call && place == MEMORY_GPU)
        call->gpu_bytes += (int64_t)bytes;
}

void note_driver_free(uint64_t key)
{
    struct freed freed = note_free(key);
    struct call *call = self.own ? NULL : self.call;
    if (freed.use == USE_STACKS && !is_in_class(call, CLASS_TEARDOWN))
        freed_stacks_in = current_call_number();
    if (call)
        call->gpu_bytes -= freed.gpu_bytes;
}

// No client of the kernel module has the upper half of an address as its name.
static void note_managed_allocation(const struct call *call)
{
    has_managed_memory = true;
    note_allocation(*(const CUdeviceptr *)call->arguments[0], MANAGED_PARENT, call_subject(call),
                    &(struct holder_record){.place = MEMORY_MANAGED,
                                            .use = USE_REQUESTED,
                                            .name = call->entry->name,
                                            .site = whole_site()});
}

void note_memory_call(struct call *call)
{
    const uint64_t *a = call->arguments;
    switch (call->entry->kind) {
    case CALL_ALLOCATE_MANAGED:
        note_managed_allocation(call);
        break;
    case CALL_FREE:
        if (has_managed_memory && a[0])
            note_free(a[0]);
        break;
    case CALL_SET_LIMIT:
        if ((CUlimit)a[0] == CU_LIMIT_MALLOC_HEAP_SIZE && call->device >= 0)
            devices[call->device].awaited_heap = size_of_heap(a[1]);
        break;
    default:
        break;
    }
}

void record_resident_memory(void)
{
    static _Atomic int64_t recorded;
    struct buffer status = {0};
    const char *line =
        read_whole_file("/proc/self/status", &status) ? strstr(status.data, "\nVmHWM:") : NULL;
    int64_t bytes = line ? strtol(line + strlen("\nVmHWM:"), NULL, 10) << 10 : 0;
    if (bytes && atomic_exchange(&recorded, bytes) != bytes)
        WRITE_RECORD(resident, now(), BATCHED, .peak_bytes = bytes);
    buffer_free(&status);
}

ON(totals_wanted)
{
    if (driver_has_started)
        record_resident_memory();
}

#include "analysis/load/call_records.h"

#include "analysis/launch_groups.h"
#include "analysis/load/calls.h"
#include "analysis/load/host_records.h"
#include "common/format.h"

// Long enough for a finding to point at it.
#define LONG_NS 100000000

// CUPTI's record can overtake the call's by a little.
enum { EARLY_GPU_TIMES = 1024 };

struct timed_work {
    int64_t start;
    struct gpu_time_record record;
};

struct kernel *kernel_with_id(struct loading *loading, int64_t id)
{
    void **place = map_number(&loading->kernels, id);
    if (!*place)
        *place = APPEND(loading->process->kernels, NEW(struct kernel));
    return *place;
}

// `enter` and `call` records have these fields alike.
#define BEGIN_CALL(call, record)                                  \
    begin_call(loading, call,                                     \
               &(struct enter_record){.id = (record)->id,         \
                                      .tid = (record)->tid,       \
                                      .name = (record)->name,     \
                                      .class = (record)->class,   \
                                      .api = (record)->api,       \
                                      .device = (record)->device, \
                                      .stack = (record)->stack,   \
                                      .phase = (record)->phase})

static void begin_call(struct loading *loading, struct call *call,
                       const struct enter_record *record)
{
    struct process *process = loading->process;
    call->tid = value_of(record->tid);
    call->device = value_of(record->device);
    call->time = loading->time;
    call->ns = UNKNOWN;
    call->result = UNKNOWN;
    call->bytes = UNKNOWN;
    call->free_bytes = UNKNOWN;
    call->total_bytes = UNKNOWN;
    call->gpu_ns = UNKNOWN;
    call->gpu_start = UNKNOWN;
    call->name = intern(&loading->texts, record->name ?: "?");
    call->api = intern(&loading->texts, record->api);
    call->class = record->class;
    call->inherited = loading->time < process->forked_at;
    call->stack = stack_from(loading, record->stack, record->phase);
    if (call->class == CLASS_INIT && call->inherited)
        process->inherited_init = call;
    else if (call->class == CLASS_INIT && !process->init)
        process->init = call;
}

void load_entry(struct loading *loading, const struct enter_record *record)
{
    begin_call(loading, add_call(loading, record->id, true), record);
}

static bool is_notable(const struct loading *loading, const struct call_record *record)
{
    switch (record->class) {
    case CLASS_OTHER:
    case CLASS_USE:
    case CLASS_LAUNCH:
        if (record->gpu_bytes > 0 || same_text(record->name, "cuCtxSetLimit"))
            return true;
        break;
    case CLASS_RUNTIME:
    case CLASS_ALLOCATE:
    case CLASS_MEMSET:
    case CLASS_COPY:
    case CLASS_GRAPH:
    case CLASS_WAIT:
        break;
    default:
        return true;
    }
    bool stalled = record->class != CLASS_WAIT && value_of(record->ns) >= LONG_NS;
    bool is_slow_pinning =
        record->class == CLASS_ALLOCATE && value_of(record->ns) >= SLOW_PINNING_NS;
    return record->stack || stalled || is_slow_pinning ||
           find_number(&loading->pointed_at, record->id);
}

static void apply_gpu_time(struct loading *loading, struct call *call,
                           const struct timed_work *work)
{
    int64_t ns = value_of(work->record.ns);
    if (call->group && call->gpu_ns == UNKNOWN)
        count_gpu_time(call->group, ns);
    call->gpu_start = ns == UNKNOWN ? UNKNOWN : work->start;
    call->gpu_ns = ns;
    call->bytes = value_of(work->record.bytes);
    call->between_host_and_device = work->record.with_host;
    if (ns >= LONG_NS)
        keep_call(loading, call);
}

void load_gpu_time(struct loading *loading, const struct gpu_time_record *record)
{
    struct timed_work work = {loading->time, *record};
    // The driver calls inside one runtime call share a number; GPU work belongs to the last.
    struct call *call = last_call_with(loading, record->correlation);
    while (call && !does_gpu_work(call))
        call = earlier_in_runtime_call(call);
    if (call) {
        apply_gpu_time(loading, call, &work);
        return;
    }
    void **early = map_number(&loading->early_gpu_times, record->correlation % EARLY_GPU_TIMES);
    if (!*early)
        *early = NEW(struct timed_work);
    *(struct timed_work *)*early = work;
}

static void take_early_gpu_time(struct loading *loading, struct call *call)
{
    const struct timed_work *early =
        find_number(&loading->early_gpu_times, call->correlation % EARLY_GPU_TIMES);
    if (early && early->record.correlation == call->correlation && does_gpu_work(call))
        apply_gpu_time(loading, call, early);
}

static void load_code_origin(struct loading *loading, struct call *call,
                             const struct call_record *record)
{
    call->handle = record->handle;
    call->symbol = intern(&loading->texts, record->symbol);
    if (call->class != CLASS_LOAD && !record->image)
        return;
    call->caller = library_at(loading->process, record->caller);
    call->image_library = library_at(loading->process, record->image);
    call->image_address =
        record->image - (call->image_library ? call->image_library->mapping->base : 0);
    call->saved_as = record->saved;
    call->path = copy(record->path);
}

static struct operation operation_in(const struct call_record *record)
{
    return (struct operation){record->route,    record->to,         record->from,
                              record->width,    record->rows,       record->layers,
                              record->to_pitch, record->from_pitch, record->value_bytes};
}

static void add_to_totals(struct process *process, const struct call *call)
{
    struct device *device = device_numbered(process, call->device);
    bool uses_gpu = does_gpu_work(call) || call->class == CLASS_ALLOCATE ||
                    call->class == CLASS_GRAPH || call->class == CLASS_LOAD;
    if (device && uses_gpu)
        device->uses++;
    if (device && does_gpu_work(call) && !call->result && call->id > device->last_suspect)
        device->last_suspect = call->id;
    if (call->class == CLASS_GRAPH && !call->late && !call->result)
        process->launches.graphs++;
}

struct call *load_call(struct loading *loading, const struct call_record *record)
{
    struct process *process = loading->process;
    struct call *call = call_with_id(process, record->id);
    if (!call || call->returned) {
        call = add_call(loading, record->id, is_notable(loading, record));
        BEGIN_CALL(call, record);
    }
    call->stack = call->stack ?: stack_from(loading, record->stack, record->phase);
    call->returned = true;
    call->time = loading->time;
    call->ns = value_of(record->ns);
    call->result = record->result > 0 ? record->result : 0;
    call->bytes = value_of(record->bytes);
    call->gpu_bytes = record->gpu_bytes;
    call->free_bytes = value_of(record->free_bytes);
    call->total_bytes = value_of(record->total_bytes);
    call->operation = operation_in(record);
    call->site = stack_from(loading, record->site, STAGE_UNKNOWN);
    call->registers = value_of(record->registers);
    call->max_threads = value_of(record->max_threads);
    call->local_bytes = value_of(record->local_bytes);
    call->late = record->late;
    call->captured = record->captured;
    call->grid = record->grid;
    call->block = record->block;
    call->shared_bytes = record->shared_bytes;
    call->correlation = record->correlation;
    call->is_launch = call->class == CLASS_LAUNCH || record->grid.known;
    load_code_origin(loading, call, record);
    // A launch that the runtime refused may have no name until its stack has been resolved.
    if (call->is_launch && (record->function || call->class != CLASS_RUNTIME || !call->kept))
        count_launch(process, kernel_with_id(loading, record->function), call);
    if (call->class == CLASS_INIT && !call->inherited && !call->result && process->init->result > 0)
        process->init = call;
    if (call->class == CLASS_VERSION && process->cuda_version == UNKNOWN)
        process->cuda_version = value_of(record->version);
    if (call->correlation) {
        note_correlation(loading, call);
        take_early_gpu_time(loading, call);
    }
    add_to_totals(process, call);
    return call;
}

#include "analysis/load/memory_records.h"

#include "analysis/load/host_records.h"

// The shim keeps far below these, so that sums cannot overflow on a damaged trace either.
enum { MOST_HOLDERS = 1 << 16 };
#define MOST_BYTES (INT64_C(1) << 46)

static int64_t as_size(int64_t bytes)
{
    return bytes > 0 && bytes < MOST_BYTES ? bytes : 0;
}

static void load_holder(struct loading *loading, const struct holder_record *record)
{
    struct process *process = loading->process;
    if (process->holders.count == MOST_HOLDERS)
        return;
    struct holder *holder = NEW(struct holder);
    *holder = (struct holder){.index = process->holders.count,
                              .place = record->place,
                              .use = record->use,
                              .device = value_of(record->device),
                              .name = intern(&loading->texts, record->name),
                              .call_id = record->call,
                              .site = stack_from(loading, record->site, STAGE_UNKNOWN)};
    *map_number(&loading->holders, record->id) = APPEND(process->holders, holder);
    if (record->call)
        *map_number(&loading->pointed_at, record->call) = holder;
}

static void load_held(struct loading *loading, const struct held_record *record)
{
    struct holder *holder = find_number(&loading->holders, record->holder);
    int64_t bytes = as_size(record->bytes);
    if (!holder)
        return;
    if (bytes != holder->bytes)
        *APPEND(loading->process->memory_changes, NEW(struct memory_change)) =
            (struct memory_change){loading->time, holder, bytes - holder->bytes};
    holder->bytes = bytes;
    holder->most = bytes > holder->most ? bytes : holder->most;
    if (!loading->ready_us)
        holder->at_ready = as_size(bytes + as_size(record->freed_since_work));
    else if (loading->process->started_us + loading->time / 1000 <= loading->ready_us)
        holder->at_ready = bytes;
}

bool load_memory_record(struct loading *loading, const struct record *record)
{
    if (record->kind == RECORD_holder)
        load_holder(loading, &record->holder);
    else if (record->kind == RECORD_held)
        load_held(loading, &record->held);
    else if (record->kind == RECORD_resident)
        loading->process->resident_peak = as_size(record->resident.peak_bytes) ?: UNKNOWN;
    else
        return false;
    return true;
}

// The driver allocates for the device runtime before it tells of the module that needs it.
static bool loaded_little_but_device_runtime(const struct process *process, const struct call *call)
{
    enum { LITTLE = 2 << 20 };
    bool has_runtime = false;
    each(module, process->modules) {
        if (module->call == call && (module->bytes > LITTLE || module->variable_bytes > LITTLE))
            return false;
        has_runtime |= module->call == call && module->has_device_runtime;
    }
    return has_runtime;
}

void finish_memory_records(struct process *process)
{
    bool has_runtime = false;
    each(module, process->modules)
        has_runtime |= module->has_device_runtime;
    each(holder, process->holders) {
        holder->call = holder->call_id ? call_with_id(process, holder->call_id) : NULL;
        if (has_runtime && holder->use == USE_CODE && holder->call &&
            loaded_little_but_device_runtime(process, holder->call))
            holder->use = USE_DEVICE_RUNTIME;
    }
}

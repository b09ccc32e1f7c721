#include "analysis/load/cuda_records.h"

#include "analysis/launch_groups.h"
#include "analysis/load/call_records.h"
#include "analysis/load/calls.h"
#include "analysis/load/gaps.h"
#include "analysis/load/host_records.h"
#include "binary/symbol_names.h"

static int64_t uses_so_far(const struct process *process, const struct context *context)
{
    const struct device *device = device_numbered(process, context->device);
    return device ? device->uses : 0;
}

static void load_context(struct process *process, const struct context_record *record)
{
    struct call *call = call_with_id(process, record->call);
    if (!call)
        return;
    struct context *context = APPEND(process->contexts, NEW(struct context));
    *context = (struct context){
        .call = call,
        .device = value_of(record->device),
        .architecture = value_of(record->architecture),
        .gpu = copy(record->gpu),
        .uuid = copy(record->uuid),
        .primary = record->primary,
        .destroyed = UNKNOWN,
        .internal_launches = UNKNOWN,
        .memory = call->gpu_bytes > 0 ? call->gpu_bytes : UNKNOWN,
        .stack_limit = value_of(record->stack_limit),
        .resident_threads = value_of(record->resident_threads),
    };
    context->uses = -uses_so_far(process, context); // its end adds them again
    if (process->contexts.count == 1 && context->architecture > 0 && context->architecture < 10000)
        process->program.architecture = (int)context->architecture;
}

static void load_context_end(struct loading *loading, const struct context_end_record *record)
{
    each(context, loading->process->contexts) {
        if (context->call->id == record->context && context->destroyed == UNKNOWN) {
            context->destroyed = loading->time;
            context->uses += uses_so_far(loading->process, context);
        }
    }
}

// What belongs to no call that is kept is thrown away.
static struct driver_work *work_of(const struct process *process, int64_t id)
{
    struct call *call = call_with_id(process, id);
    if (call && !call->work)
        call->work = NEW(struct driver_work);
    return call ? call->work : NULL;
}

static void load_requests(const struct process *process, const struct requests_record *record)
{
    struct driver_work *work = work_of(process, record->call);
    if (work)
        *APPEND(work->requests, NEW(struct requests_record)) = *record;
}

static void load_zero_fill(struct loading *loading, const struct zero_fill_record *record)
{
    symbol_list **list = (symbol_list **)map_number(&loading->zero_fills, record->module);
    const char *symbol = copy(record->name) ?: "?";
    if (!*list)
        *list = NEW(symbol_list);
    *APPEND(**list, NEW(struct device_symbol)) =
        (struct device_symbol){.symbol = symbol,
                               .name = readable_name(symbol),
                               .line = UNKNOWN,
                               .bytes = record->bytes,
                               .zero_filled = true,
                               .managed = record->managed};
}

static void load_module(struct loading *loading, const struct module_record *record)
{
    struct module *module = APPEND(loading->process->modules, NEW(struct module));
    const symbol_list *zero_fills = find_number(&loading->zero_fills, record->id);
    int64_t call = value_of(record->call);
    *module = (struct module){
        .time = loading->time,
        .position = call == UNKNOWN ? loading->highest_call + 1 : call,
        .in_known_call = call != UNKNOWN,
        .late = record->late,
        .in_library = record->in_library,
        .has_device_runtime = record->device_runtime,
        .bytes = value_of(record->bytes),
        .key = record->key,
        .kernels = value_of(record->kernels),
        .variables = value_of(record->variables),
        .variable_bytes = value_of(record->variable_bytes),
        .zero_fills = zero_fills ? *zero_fills : (symbol_list){0},
    };
    *map_number(&loading->pointed_at, call) = module;
}

static void load_count(struct loading *loading, const struct count_record *record)
{
    struct device *device = device_numbered(loading->process, value_of(record->device));
    loading->process->final_count |= record->final;
    if (!device)
        return;
    // What went wrong after the time asked for does not make the earlier count inexact.
    if (loading->past_until && device->count && !device->count->doubt.id && record->doubt.id)
        return;
    if (!device->count)
        device->count = NEW(struct device_count);
    *device->count = (struct device_count){record->through, kept_reason(loading, record->doubt)};
}

static int64_t as_count(int64_t number)
{
    return number < 0 ? 0 : number % (INT64_C(1) << 44);
}

static void load_late_launches(struct loading *loading, const struct late_launches_record *record)
{
    kernel_with_id(loading, record->function)->late = (struct launch_counts){
        as_count(record->launched), as_count(record->failed), as_count(record->captured)};
}

static void load_waiting(struct loading *loading, const struct waiting_record *record)
{
    int64_t tid = value_of(record->tid);
    struct waiting_thread **wait = (struct waiting_thread **)map_number(&loading->waits, tid);
    if (*wait)
        (*wait)->until = loading->time;
    *wait = record->name ? APPEND(loading->process->waits, NEW(struct waiting_thread)) : NULL;
    if (*wait)
        **wait = (struct waiting_thread){tid, value_of(record->since), UNKNOWN, copy(record->name)};
}

static void load_driver(struct process *process, const struct driver_record *record)
{
    if (value_of(record->rank) != UNKNOWN) { // a script may have set the variables itself
        process->rank = value_of(record->rank);
        process->size = value_of(record->size);
    }
    process->cuda_version = value_of(record->cuda);
    process->loading = record->loading ?: process->loading;
    process->kernel_module = copy(record->kernel_module);
    process->environment = copy_texts(record->environment); // as the driver read it
}

bool load_cuda_record(struct loading *loading, const struct record *record)
{
    struct process *process = loading->process;
    switch (record->kind) {
    case RECORD_enter:
        load_entry(loading, &record->enter);
        break;
    case RECORD_call:
        offer_call_to_gaps(loading, load_call(loading, &record->call));
        take_gaps(loading, false);
        break;
    case RECORD_gpu_time:
        load_gpu_time(loading, &record->gpu_time);
        break;
    case RECORD_driver:
        load_driver(process, &record->driver);
        break;
    case RECORD_source:
        *APPEND(process->sources, NEW(struct source_record)) =
            (struct source_record){.name = record->source.name,
                                   .working = record->source.working,
                                   .why = kept_reason(loading, record->source.why)};
        break;
    case RECORD_requests:
        load_requests(process, &record->requests);
        break;
    case RECORD_late_expected:
        load_late_expected(loading, &record->late_expected);
        break;
    case RECORD_context:
        load_context(process, &record->context);
        break;
    case RECORD_context_end:
        load_context_end(loading, &record->context_end);
        break;
    case RECORD_function:
        name_kernel(kernel_with_id(loading, record->function.id), copy(record->function.name));
        break;
    case RECORD_zero_fill:
        load_zero_fill(loading, &record->zero_fill);
        break;
    case RECORD_module:
        load_module(loading, &record->module);
        break;
    case RECORD_gap:
        queue_gap(loading, &record->gap);
        break;
    case RECORD_count:
        load_count(loading, &record->count);
        break;
    case RECORD_late_launches:
        load_late_launches(loading, &record->late_launches);
        break;
    case RECORD_late_work:
        process->late_graphs = as_count(record->late_work.graphs);
        process->devices_used_late = record->late_work.devices;
        break;
    case RECORD_window_end:
        process->window_end = loading->time;
        process->window_reason = kept_reason(loading, record->window_end.why);
        break;
    case RECORD_names_end:
        process->names_end = loading->time;
        break;
    case RECORD_waiting:
        load_waiting(loading, &record->waiting);
        break;
    case RECORD_jit:
        *APPEND(process->jits, NEW(struct jit)) =
            (struct jit){record->jit.operation, loading->time, value_of(record->jit.ns),
                         record->jit.correlation};
        break;
    case RECORD_lazy_load:
        if (value_of(record->lazy_load.ns) > 0 && process->lazy_load_ns < LARGEST_NUMBER)
            process->lazy_load_ns += value_of(record->lazy_load.ns);
        break;
    default:
        return false;
    }
    return true;
}

static bool holds_time(const struct call *call, int64_t time)
{
    return call->time <= time && time <= call->time + call->ns;
}

// CUPTI numbers only some calls, and none after the window. For the others, the time tells.
static struct call *call_behind(const struct loading *loading, const struct jit *jit)
{
    struct call *call = find_number(&loading->by_correlation, jit->correlation);
    if (call && call->time + call->ns < jit->time) // a thread can keep its last number
        call = NULL;
    while (call && call->time > jit->time && earlier_in_runtime_call(call) &&
           earlier_in_runtime_call(call)->kept)
        call = earlier_in_runtime_call(call);
    each(other, loading->process->calls)
        if ((!call || other->class == CLASS_COMPILE) && other->class != CLASS_WAIT &&
            holds_time(other, jit->time + jit->ns / 2))
            call = other;
    return call;
}

static void tie_jits_to_calls(struct loading *loading)
{
    struct process *process = loading->process;
    size_t count = 0;
    each(jit, process->jits) {
        jit->call = call_behind(loading, jit);
        // NVRTC keeps its results in the driver's cache, and CUPTI reports that as JIT too.
        if (!jit->call || jit->call->class != CLASS_COMPILE)
            process->jits.items[count++] = jit;
    }
    process->jits.count = count;
}

// Link-time JIT reports no compilation: only its search of the cache, and then what it stores.
static void find_cache_misses(const struct process *process)
{
    for (size_t i = 1; i < process->jits.count; i++) {
        struct jit *search = process->jits.items[i - 1];
        const struct jit *store = process->jits.items[i];
        if (search->operation == JIT_CACHE_LOAD && store->operation == JIT_CACHE_STORE &&
            search->call == store->call) {
            search->operation = JIT_COMPILE;
            search->ns = store->time > search->time ? store->time - search->time : search->ns;
        }
    }
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(((const struct call *)a)->id, ((const struct call *)b)->id);
}

void finish_cuda_records(struct loading *loading)
{
    struct process *process = loading->process;
    take_gaps(loading, true);
    fold_remaining_calls(loading);
    SORT(process->calls, by_id);
    tie_jits_to_calls(loading);
    find_cache_misses(process);
    each(module, process->modules)
        module->call = module->in_known_call ? call_with_id(process, module->position) : NULL;
    each(context, process->contexts)
        if (context->destroyed == UNKNOWN)
            context->uses += uses_so_far(process, context);
}

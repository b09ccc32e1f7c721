// Records of CUDA calls and what they led to.
#include "analysis/load.h"
#include "analysis/stacks.h"
#include "symbols/names.h"
#include "trace/results.h"

static enum call_class class_of(const json_t *record)
{
    const char *label = json_string_value(json_object_get(record, "class"));
    for (int i = 0; i < CLASS_COUNT; i++)
        if (same_text(call_class_labels[i], label))
            return i;
    return CLASS_OTHER;
}

static struct kernel *kernel_at(struct loading *loading, void **place, const char *symbol)
{
    if (*place)
        return *place;
    struct kernel *kernel = APPEND(loading->process->kernels, NEW(struct kernel));
    kernel->symbol = symbol;
    return *place = kernel;
}

static struct kernel *kernel_with_id(struct loading *loading, int64_t id)
{
    return kernel_at(loading, map_number(&loading->kernels, id), NULL);
}

// CUPTI cannot name a kernel whose module did not load. Its host twin or its failed look-up can.
static struct kernel *launched_kernel(struct loading *loading, const struct call *call, int64_t id)
{
    if (id != UNKNOWN || call->class != CLASS_RUNTIME)
        return kernel_with_id(loading, id);
    const struct call *before = call_with_id(loading->process, call->id - 1);
    const char *name = before && before->tid == call->tid ? before->symbol : NULL;
    name = find_stack_trigger(loading->process, call->stack).kernel ?: name;
    return name ? kernel_at(loading, map_text(&loading->refused_kernels, name), name)
                : kernel_with_id(loading, UNKNOWN);
}

static void load_triple(const json_t *record, const char *key, int64_t values[3])
{
    for (size_t i = 0; i < 3; i++)
        values[i] = as_number(json_array_get(json_object_get(record, key), i));
}

static void load_return(struct loading *loading, struct call *call, const json_t *record)
{
    struct process *process = loading->process;
    call->returned = true;
    call->time = loading->time;
    call->ns = number_of(record, "ns");
    call->result = number_of(record, "result") == UNKNOWN ? 0 : number_of(record, "result");
    call->bytes = number_of(record, "bytes");
    call->gpu_bytes = signed_number_of(record, "gpu_bytes");
    call->host_bytes = signed_number_of(record, "host_bytes");
    call->registers = number_of(record, "registers");
    call->max_threads = number_of(record, "max_threads");
    call->local_bytes = number_of(record, "local_bytes");
    call->late = flag_of(record, "late");
    call->captured = flag_of(record, "captured");
    if (call->class == CLASS_LAUNCH || json_object_get(record, "grid")) {
        call->kernel = launched_kernel(loading, call, number_of(record, "function"));
        call->shared_bytes = number_of(record, "shared_bytes");
        load_triple(record, "grid", call->grid);
        load_triple(record, "block", call->block);
    }
    call->handle = address_of(record, "handle");
    call->symbol = text_of(record, "symbol");
    if (call->class == CLASS_LOAD) {
        call->caller = library_at(process, address_of(record, "caller"));
        call->image_library = library_at(process, address_of(record, "image"));
        call->image_address =
            address_of(record, "image") - (call->image_library ? call->image_library->base : 0);
        call->saved_as = address_of(record, "saved");
        call->path = text_of(record, "path");
    }
    if (call->class == CLASS_VERSION && process->cuda_version == UNKNOWN)
        process->cuda_version = number_of(record, "version");
    call->correlation = number_of(record, "correlation");
    if (call->correlation != UNKNOWN) {
        // The driver calls inside one runtime call share an id; GPU work belongs to the last.
        struct call **earlier =
            (struct call **)map_number(&loading->by_correlation, call->correlation);
        call->shares_correlation = *earlier;
        *earlier = call;
    }
}

static void load_call(struct loading *loading, const json_t *record, bool returned)
{
    struct process *process = loading->process;
    int64_t id = number_of(record, "id");
    struct call **place = (struct call **)map_number(&process->calls_by_id, id), *call = *place;
    if (!call || call->returned) {
        call = *place = APPEND(process->calls, NEW(struct call));
        *call = (struct call){
            .id = id,
            .tid = number_of(record, "tid"),
            .device = number_of(record, "device"),
            .time = loading->time,
            .ns = UNKNOWN,
            .result = UNKNOWN,
            .bytes = UNKNOWN,
            .gpu_ns = UNKNOWN,
            .gpu_start = UNKNOWN,
            .grid_id = UNKNOWN,
            .name = text_of(record, "name") ?: "?",
            .api = text_of(record, "api"),
            .class = class_of(record),
            .inherited = loading->time < process->forked_at,
        };
    }
    call->stack = call->stack ?: load_stack(process, record);
    if (id > loading->highest_call)
        loading->highest_call = id;
    if (call->class == CLASS_INIT && !call->inherited &&
        (!process->init ||
         (process->init->result > 0 && returned && number_of(record, "result") <= 0)))
        process->init = call;
    if (call->class == CLASS_INIT && call->inherited)
        process->inherited_init = call;
    if (returned)
        load_return(loading, call, record);
}

static void load_context(struct process *process, const json_t *record)
{
    struct call *call = call_with_id(process, number_of(record, "call"));
    if (!call)
        return;
    *APPEND(process->contexts, NEW(struct context)) = (struct context){
        .call = call,
        .device = number_of(record, "device"),
        .architecture = number_of(record, "architecture"),
        .gpu = text_of(record, "gpu"),
        .uuid = text_of(record, "uuid"),
        .primary = flag_of(record, "primary"),
        .destroyed = UNKNOWN,
        .internal_launches = UNKNOWN,
        .memory = call->gpu_bytes > 0 ? call->gpu_bytes : UNKNOWN,
        .stack_limit = number_of(record, "stack_limit"),
        .resident_threads = number_of(record, "resident_threads"),
    };
}

static void load_system_calls(struct process *process, const json_t *record)
{
    struct call *call = call_with_id(process, number_of(record, "call"));
    const json_t *rows = json_object_get(record, "requests"),
                 *sizes = json_object_get(record, "gpu_allocations");
    if (!call)
        return;
    each_element(row, rows) * APPEND(call->system_calls, NEW(struct system_call)) =
        (struct system_call){as_number(json_array_get(row, 0)), as_number(json_array_get(row, 1)),
                             as_number(json_array_get(row, 2)), as_number(json_array_get(row, 3))};
    each_element(size, sizes) * APPEND(call->gpu_allocations, NEW(int64_t)) = as_number(size);
}

static void load_module(struct loading *loading, const json_t *record)
{
    struct process *process = loading->process;
    struct module *module = APPEND(process->modules, NEW(struct module));
    int64_t call = number_of(record, "call");
    *module = (struct module){
        .time = loading->time,
        .position = call == UNKNOWN ? loading->highest_call + 1 : call,
        .in_known_call = call != UNKNOWN,
        .bytes = number_of(record, "bytes"),
        .key = address_of(record, "key"),
        .kernels = number_of(record, "kernels"),
        .variables = number_of(record, "variables"),
        .variable_bytes = number_of(record, "variable_bytes"),
    };
    const json_t *variables = json_object_get(record, "zero_filled");
    each_element(variable, variables)
    {
        const char *symbol = text_of(variable, "name") ?: "?";
        *APPEND(module->zero_fills, NEW(struct device_symbol)) =
            (struct device_symbol){.symbol = symbol,
                                   .name = readable_name(symbol),
                                   .line = UNKNOWN,
                                   .bytes = number_of(variable, "bytes"),
                                   .zero_filled = true};
    }
}

static void load_gap(struct loading *loading, enum record_kind kind, const json_t *record)
{
    struct process *process = loading->process;
    struct gap gap = {
        .device = number_of(record, "device"),
        .first_call = number_of(record, "first_call"),
        .last_call = number_of(record, "last_call"),
        .calls = number_of(record, "calls"),
        .count = kind == RECORD_internal ? 1 : number_of(record, "count"),
        .time = loading->time,
        .late = flag_of(record, "late"),
    };
    if (loading->past_until && (gap.late || !call_with_id(process, gap.last_call))) {
        process->count_cut_short |= gap.late ? process->window_end != UNKNOWN
                                             : call_with_id(process, gap.first_call) != NULL;
        return;
    }
    if (kind == RECORD_internal) {
        struct internal_launch *launch = APPEND(process->internal, NEW(struct internal_launch));
        *launch =
            (struct internal_launch){gap, number_of(record, "grid_id"), number_of(record, "tid"),
                                     .name = text_of(record, "name")};
        load_triple(record, "grid", launch->grid);
        load_triple(record, "block", launch->block);
    } else if (gap.count > 0) {
        gap.because = flag_of(record, "internal") ? NULL : text_of(record, "because") ?: "?";
        *APPEND(process->gaps, NEW(struct gap)) = gap;
    }
}

static void load_count(struct loading *loading, const json_t *record)
{
    struct device_count *count = NULL;
    each(known, loading->process->counts)
        count = known->device == number_of(record, "device") ? known : count;
    count = count ?: APPEND(loading->process->counts, NEW(struct device_count));
    loading->process->final_count |= flag_of(record, "final");
    // What went wrong after the time asked for does not make the earlier count inexact.
    if (!loading->past_until || count->inexact || !count->time || !text_of(record, "inexact"))
        *count = (struct device_count){number_of(record, "device"), number_of(record, "through"),
                                       loading->time, text_of(record, "inexact")};
}

static void load_late_counts(struct loading *loading, const json_t *record)
{
    const json_t *rows = json_object_get(record, "kernels");
    loading->process->late_graphs =
        number_of(record, "graphs") < 0 ? 0 : number_of(record, "graphs");
    each_element(row, rows)
    {
        struct kernel *kernel = kernel_with_id(loading, as_number(json_array_get(row, 0)));
        for (size_t i = 0; i < COUNT_OF(kernel->late); i++)
            kernel->late[i] = as_number(json_array_get(row, i + 1)) < 0
                                  ? 0
                                  : as_number(json_array_get(row, i + 1));
    }
}

static void load_waiting(struct loading *loading, const json_t *record)
{
    struct process *process = loading->process;
    struct waiting_thread **wait =
        (struct waiting_thread **)map_number(&loading->waits, number_of(record, "tid"));
    if (*wait)
        (*wait)->until = loading->time;
    *wait = text_of(record, "name") ? APPEND(process->waits, NEW(struct waiting_thread)) : NULL;
    if (*wait)
        **wait = (struct waiting_thread){number_of(record, "tid"), number_of(record, "since"),
                                         UNKNOWN, text_of(record, "name")};
}

static void defer(struct loading *loading, enum record_kind kind, const json_t *record)
{
    *APPEND(loading->deferred, NEW(struct activity)) =
        (struct activity){kind,
                          loading->time,
                          number_of(record, "ns"),
                          number_of(record, "correlation"),
                          number_of(record, "grid_id"),
                          number_of(record, "bytes"),
                          json_is_false(json_object_get(record, "on_device")),
                          text_of(record, "operation")};
}

bool load_cuda_record(struct loading *loading, enum record_kind kind, const json_t *record)
{
    struct process *process = loading->process;
    switch (kind) {
    case RECORD_enter:
    case RECORD_call:
        load_call(loading, record, kind == RECORD_call);
        break;
    case RECORD_driver:
        process->cuda_version = number_of(record, "cuda");
        process->loading = text_of(record, "loading") ?: process->loading;
        process->kernel_module = text_of(record, "kernel_module");
        json_decref(process->variables); // these are the values that the driver read
        process->variables = json_incref(json_object_get(record, "variables"));
        break;
    case RECORD_source:
        *APPEND(process->sources, NEW(struct source)) =
            (struct source){text_of(record, "name") ?: "?", text_of(record, "detail") ?: "",
                            flag_of(record, "working")};
        break;
    case RECORD_system_calls:
        load_system_calls(process, record);
        break;
    case RECORD_context:
        load_context(process, record);
        break;
    case RECORD_context_end:
        each(context, process->contexts)
            if (context->call->id == number_of(record, "context"))
                context->destroyed = loading->time;
        break;
    case RECORD_function:
        kernel_with_id(loading, number_of(record, "id"))->symbol = text_of(record, "name");
        break;
    case RECORD_module:
        load_module(loading, record);
        break;
    case RECORD_internal:
    case RECORD_ids:
        load_gap(loading, kind, record);
        break;
    case RECORD_count:
        load_count(loading, record);
        break;
    case RECORD_launches:
        load_late_counts(loading, record);
        break;
    case RECORD_window_end:
        process->window_end = loading->time;
        process->window_reason = text_of(record, "reason") ?: "";
        break;
    case RECORD_names_end:
        process->names_end = loading->time;
        break;
    case RECORD_waiting:
        load_waiting(loading, record);
        break;
    case RECORD_gpu_time:
    case RECORD_jit:
    case RECORD_lazy_load:
        defer(loading, kind, record);
        break;
    default:
        return false;
    }
    return true;
}

static bool does_gpu_work(const struct call *call)
{
    return call->class == CLASS_LAUNCH || call->class == CLASS_MEMSET || call->class == CLASS_COPY;
}

// NVRTC keeps its results in the driver's cache, and CUPTI reports that as JIT too.
static bool is_inside_nvrtc(const struct process *process, int64_t time)
{
    each(call, process->calls)
        if (call->class == CLASS_COMPILE && call->time <= time && time <= call->time + call->ns)
            return true;
    return false;
}

static void apply_activity(struct loading *loading, const struct activity *activity)
{
    struct process *process = loading->process;
    struct call *call = *map_number(&loading->by_correlation, activity->correlation);
    if (activity->kind == RECORD_jit) {
        if (!call && is_inside_nvrtc(process, activity->time))
            return;
        while (call && call->shares_correlation && call->time > activity->time)
            call = call->shares_correlation;
        *APPEND(process->jits, NEW(struct jit)) =
            (struct jit){activity->operation ?: "", activity->time, activity->ns, call};
    } else if (activity->kind == RECORD_lazy_load) {
        process->lazy_load_ns += activity->ns > 0 ? activity->ns : 0;
    } else {
        while (call && !does_gpu_work(call))
            call = call->shares_correlation;
        if (!call)
            return;
        call->gpu_reported = true;
        call->gpu_start = activity->ns == UNKNOWN ? UNKNOWN : activity->time;
        call->gpu_ns = activity->ns;
        call->grid_id = activity->grid_id;
        call->bytes = activity->bytes;
        call->between_host_and_device = activity->with_host;
    }
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(((const struct call *)a)->id, ((const struct call *)b)->id);
}

void finish_cuda_records(struct loading *loading)
{
    struct process *process = loading->process;
    SORT(process->calls, by_id);
    // As it shuts down, the runtime fails calls of its own; the program's come through its API.
    each(call, process->calls)
        if (call->result > 0 && !call->inherited &&
            (call->class != CLASS_TOO_LATE || call->result != RESULT_SHUTTING_DOWN ||
             find_stack_trigger(process, call->stack).api))
            APPEND(process->failures, call);
    each(activity, loading->deferred)
        apply_activity(loading, activity);
    each(module, process->modules)
        module->call = module->in_known_call ? call_with_id(process, module->position) : NULL;
}

#include "analysis/launches.h"

#include "analysis/launch_groups.h"
#include "analysis/stacks.h"

// CUPTI cannot name a kernel whose module did not load. Its host twin or its failed look-up can.
static void count_refused_launches(struct process *process)
{
    struct map by_name = {0};
    each(call, process->calls) {
        if (!call->is_launch || call->kernel)
            continue;
        const struct call *before = call_with_id(process, call->id - 1);
        const char *name = find_stack_trigger(call->stack).kernel;
        if (!name && before && before->tid == call->tid)
            name = before->symbol;
        struct kernel **kernel = (struct kernel **)map_text(&by_name, name ?: "");
        if (!*kernel) {
            *kernel = APPEND(process->kernels, NEW(struct kernel));
            name_kernel(*kernel, name);
        }
        count_launch(process, *kernel, call);
    }
}

static void add_counts(struct launch_counts *sum, struct launch_counts counts)
{
    sum->launched += counts.launched;
    sum->failed += counts.failed;
    sum->captured += counts.captured;
}

static bool is_counted_through(const struct process *process, int64_t ordinal, int64_t call)
{
    const struct device *device = device_numbered(process, ordinal);
    return device && device->count && device->count->through >= call;
}

static bool may_cause_launches(const struct process *process, const struct call *call)
{
    if (call->result > 0 || (call->late && call->returned && process->final_count))
        return false;
    if (call->class == CLASS_CONTEXT)
        return process->contexts.count || !call->returned;
    if (call->class == CLASS_LOAD)
        return process->contexts.count && call->device != UNKNOWN;
    return does_gpu_work(call);
}

static struct reason doubt_of_device(const struct process *process, int64_t ordinal)
{
    const struct device *device = device_numbered(process, ordinal);
    const struct source_record *marker = source_named(process, SOURCE_MARKER);
    if (device->count && device->count->doubt.id)
        return marker && !marker->working ? marker->why : device->count->doubt;
    if (device->count && process->window_end != UNKNOWN && !process->final_count)
        return BECAUSE(COUNTED_AT_EXIT);
    // After the window a call has no place in the counter's order, and the last count covers it.
    bool covered = process->final_count && process->window_end != UNKNOWN;
    if (device->last_suspect && !covered &&
        !is_counted_through(process, ordinal, device->last_suspect))
        return BECAUSE(COUNTER_UNREAD);
    return BECAUSE(NONE);
}

static struct reason doubt_of_count(const struct process *process)
{
    struct reason doubt = why_uncovered(process, EVIDENCE(INTERNAL_LAUNCHES));
    if (!doubt.id && process->count_cut_short)
        return BECAUSE(COUNTED_WITH_LATER);
    for (int64_t ordinal = 0; !doubt.id && ordinal < MAX_DEVICES; ordinal++)
        doubt = doubt_of_device(process, ordinal);
    each(call, process->calls)
        if (!doubt.id && may_cause_launches(process, call) &&
            !is_counted_through(process, call->device, call->id))
            doubt = BECAUSE(COUNTER_UNREAD);
    return doubt;
}

static bool mixes_with_other_calls(const struct gap *gap, const struct context *context)
{
    int64_t id = context->call->id;
    bool covers = gap->late ? context->call->late && (gap->first_call == id || gap->last_call == id)
                            : gap->first_call <= id && id <= gap->last_call;
    return gap->device == context->device && covers && gap->calls != 1;
}

static int64_t launches_in_creation(const struct process *process, const struct context *context)
{
    if (!is_counted_through(process, context->device, context->call->id) || process->damaged_lines)
        return UNKNOWN;
    each(gap, process->gaps)
        if (mixes_with_other_calls(gap, context))
            return UNKNOWN;
    int64_t launches = 0;
    each(launch, process->internal)
        launches += launch->gap->first_call == context->call->id;
    return launches;
}

static void add_to_explained(struct launch_totals *totals, const struct internal_launch *launch)
{
    totals->inferred_names += launch->name_is_inferred ? launch->count : 0;
    if (launch->variable || launch->transfer)
        totals->explained += launch->count;
    else if (launch->late)
        totals->only_counted += launch->count;
}

void total_launches(struct process *process)
{
    struct launch_totals *totals = &process->launches;
    count_refused_launches(process);
    totals->graphs += process->late_graphs;
    each(kernel, process->kernels) {
        add_counts(&kernel->all, kernel->late);
        add_counts(&totals->application, kernel->all);
    }
    each(launch, process->internal)
        add_to_explained(totals, launch);
    each(total, process->folded.internal.list)
        add_to_explained(totals, total);
    totals->doubt = doubt_of_count(process);
    each(context, process->contexts)
        context->internal_launches = launches_in_creation(process, context);
}

struct figure internal_launches(const struct process *process)
{
    return figure_of(process->launches.internal, process->launches.doubt);
}

struct figure application_launches(const struct process *process)
{
    return covered_figure(process, EVIDENCE(LAUNCHES), process->launches.application.launched);
}

bool was_used(const struct process *process, const struct context *context)
{
    bool outlived_window =
        context->destroyed == UNKNOWN || context->destroyed > process->window_end;
    return context->uses ||
           (outlived_window &&
            process->devices_used_late >> ((uint64_t)context->device % MAX_DEVICES) & 1);
}

bool may_hide_unused_context(const struct process *process)
{
    each(context, process->contexts)
        each(other, process->contexts)
            if (other != context && other->device == context->device && !context->uses &&
                was_used(process, context))
                return true;
    return false;
}

#include "analysis/launches.h"

#include "analysis/status.h"
#include "symbols/names.h"
#include "util/units.h"

static void count_application_launches(struct process *process)
{
    struct launch_totals *totals = &process->launches;
    totals->graphs = process->late_graphs;
    each(call, process->calls) {
        totals->graphs += call->class == CLASS_GRAPH && !call->late && !call->result;
        if (!call->kernel || call->late)
            continue;
        APPEND(call->kernel->calls, call);
        call->gpu_reported |= source_named(process, "cupti records") != NULL;
        ++*(call->result     ? &call->kernel->failed
            : call->captured ? &call->kernel->captured
                             : &call->kernel->launched);
    }
    each(kernel, process->kernels) {
        totals->application += kernel->launched += kernel->late[0];
        totals->failed += kernel->failed += kernel->late[1];
        totals->captured += kernel->captured += kernel->late[2];
    }
}

static const struct device_count *count_for(const struct process *process, int64_t device)
{
    each(count, process->counts)
        if (count->device == device)
            return count;
    return NULL;
}

static bool may_cause_launches(const struct call *call)
{
    return call->class == CLASS_CONTEXT || call->class == CLASS_LOAD ||
           call->class == CLASS_MEMSET || call->class == CLASS_COPY || call->class == CLASS_LAUNCH;
}

static const char *why_inexact(const struct process *process)
{
    if (process->damaged_lines)
        return "the trace is damaged";
    if (bypassing_library(process))
        return "a library's own launches are not seen";
    if (process->count_cut_short)
        return "some were counted together with later ones";
    const struct source *interposition = source_named(process, "interposition");
    if (interposition)
        return interposition->detail;
    const struct source *marker = source_named(process, "marker");
    each(count, process->counts) {
        if (count->inexact)
            return marker && !marker->working
                       ? format("no marker could read the grid counter: %s", marker->detail)
                       : count->inexact;
        if (process->window_end != UNKNOWN && !process->final_count)
            return "after the window they are counted only when the process exits";
    }
    each(call, process->calls) {
        const struct device_count *count = count_for(process, call->device);
        bool reached_gpu = process->contexts.count ||
                           (call->class == CLASS_CONTEXT && !call->returned) ||
                           (call->class != CLASS_LOAD && call->class != CLASS_CONTEXT);
        if (may_cause_launches(call) && call->result <= 0 && reached_gpu &&
            (call->device != UNKNOWN || call->class != CLASS_LOAD) &&
            (!count || call->id > count->through))
            return "the grid counter was not read after the last calls";
    }
    return NULL;
}

static bool spans_more_than(const struct gap *gap, const struct context *context)
{
    bool covers = gap->late
                      ? context->call->late
                      : gap->first_call <= context->call->id && context->call->id <= gap->last_call;
    return gap->device == context->device && covers && gap->calls != 1;
}

static int64_t launches_in_creation(const struct process *process, const struct context *context)
{
    const struct device_count *count = count_for(process, context->device);
    int64_t launches = 0;
    if (!count || count->through < context->call->id || process->damaged_lines)
        return UNKNOWN;
    each(gap, process->gaps)
        if (spans_more_than(gap, context) && (!gap->late || gap->first_call == context->call->id ||
                                              gap->last_call == context->call->id))
            return UNKNOWN;
    each(launch, process->internal) {
        if (spans_more_than(&launch->gap, context))
            return UNKNOWN;
        launches += launch->gap.first_call == context->call->id;
    }
    return launches;
}

void total_launches(struct process *process)
{
    struct launch_totals *totals = &process->launches;
    count_application_launches(process);
    totals->internal = (int64_t)process->internal.count;
    each(launch, process->internal)
        totals->explained += launch->variable || launch->transfer;
    each(gap, process->gaps)
        *(gap->because ? &totals->unattributed : &totals->internal) += gap->count;
    totals->inexact = why_inexact(process);
    each(context, process->contexts)
        context->internal_launches = launches_in_creation(process, context);
}

int64_t exact_internal_count(const struct process *process)
{
    return process->launches.inexact ? UNKNOWN : process->launches.internal;
}

const char *internal_count_text(const struct process *process)
{
    const struct launch_totals *totals = &process->launches;
    return totals->inexact && totals->internal ? format("at least %ld", totals->internal)
                                               : count_text(exact_internal_count(process));
}

int64_t uses_of(const struct process *process, const struct context *context)
{
    int64_t uses = 0;
    each(call, process->calls) {
        bool uses_gpu = call->class == CLASS_ALLOCATE || call->class == CLASS_GRAPH ||
                        (may_cause_launches(call) && call->class != CLASS_CONTEXT);
        uses += uses_gpu && call->device == context->device && call->id > context->call->id &&
                (context->destroyed == UNKNOWN || call->time < context->destroyed);
    }
    return uses;
}

const char *kernel_name(const struct kernel *kernel)
{
    return without_signature(readable_name(kernel->symbol)) ?: "(unnamed kernel)";
}

const char *geometry_text(const int64_t grid[3], const int64_t block[3])
{
    if (grid[0] == UNKNOWN)
        return "";
    return format("<<<(%ld,%ld,%ld),(%ld,%ld,%ld)>>>", grid[0], grid[1], grid[2], block[0],
                  block[1], block[2]);
}

int64_t threads_of(const struct call *launch)
{
    int64_t threads = 1;
    for (int i = 0; i < 3; i++)
        if (launch->grid[i] < 0 || launch->block[i] < 0 ||
            __builtin_mul_overflow(threads, launch->grid[i], &threads) ||
            __builtin_mul_overflow(threads, launch->block[i], &threads))
            return UNKNOWN;
    return threads;
}

launch_group_list group_launches(const struct kernel *kernel)
{
    launch_group_list groups = {0};
    struct map by_key = {0};
    each(call, kernel->calls) {
        const char *key = format("%s %ld %ld %d", geometry_text(call->grid, call->block),
                                 call->shared_bytes, call->result, call->captured);
        struct launch_group **group = (struct launch_group **)map_text(&by_key, key);
        if (!*group)
            *(*group = APPEND(groups, NEW(struct launch_group))) =
                (struct launch_group){.first = call};
        (*group)->count++;
        (*group)->finished += call->gpu_ns != UNKNOWN;
        (*group)->unfinished += call->gpu_reported && call->gpu_ns == UNKNOWN;
        (*group)->gpu_ns += call->gpu_ns == UNKNOWN ? 0 : call->gpu_ns;
    }
    return groups;
}

const char *outcome_text(const struct launch_group *group)
{
    if (group->first->result)
        return failure_text(group->first->result);
    if (group->first->captured)
        return "captured in a graph";
    if (!group->finished)
        return group->unfinished ? "not seen to finish" : "launched; GPU time unknown";
    const char *text =
        format("ran for %s%s", duration_text(group->gpu_ns), group->finished > 1 ? " in all" : "");
    return group->finished == group->count
               ? text
               : format("%s; %ld not seen to finish", text, group->count - group->finished);
}

#include "analysis/startup/intervals.h"

#include <string.h>

#include "analysis/owners.h"
#include "analysis/status.h"
#include "common/text.h"
#include "util/json.h"

// Shorter ones add nothing that a sample could be wrong about.
#define SHORTEST_INTERVAL_NS 20000
// The sampler sees a process a little after it starts, and its end a little late.
#define SAMPLING_DELAY_NS 1000000000

struct taking {
    const struct process *process;
    struct tree_process *into;
    int64_t offset;
    struct map sites, names;
};

static const char *lasting_name(struct taking *taking, const char *name)
{
    void **kept = name ? map_text(&taking->names, name) : NULL;
    return kept ? (*kept = *kept ?: (void *)lasting_copy(name)) : NULL;
}

static const struct frame *lasting_site(struct taking *taking, const struct frame *line)
{
    struct frame **site = line ? (struct frame **)map_number(&taking->sites, (intptr_t)line) : NULL;
    if (site && !*site) {
        *site = lasting_alloc(sizeof **site);
        **site =
            (struct frame){lasting_name(taking, line->function), lasting_name(taking, line->file),
                           line->line, .python = line->python};
    }
    return site ? *site : NULL;
}

// Times are the trace's own.
static void add(struct taking *taking, struct interval interval, const struct stack *stack)
{
    if (interval.start == UNKNOWN || interval.end - interval.start < SHORTEST_INTERVAL_NS)
        return;
    struct owner owner = owner_of(stack);
    struct interval *kept = lasting_alloc(sizeof *kept);
    *kept = (struct interval){taking->into->intervals, taking->offset + interval.start,
                              taking->offset + interval.end, interval.tid, interval.activity};
    kept->activity.name = lasting_name(taking, interval.activity.name);
    kept->activity.owner = owner.is_framework ? owner.name : NULL;
    kept->activity.site = lasting_site(taking, owner.line);
    kept->activity.instance = kept;
    taking->into->intervals = kept;
}

static struct activity activity_of(const struct call *call)
{
    static const enum activity_kind kinds[call_class_count] = {
        [CLASS_INIT] = DOING_CUDA_START, [CLASS_CONTEXT] = DOING_CUDA_START,
        [CLASS_LOAD] = DOING_MODULES,    [CLASS_USE] = DOING_MODULES,
        [CLASS_WAIT] = DOING_GPU_WAIT,   [CLASS_COPY] = DOING_COPY};
    struct activity activity = {kinds[call->class] ?: DOING_CUDA_CALL, call->name};
    if (call->class == CLASS_COMPILE)
        return (struct activity){DOING_COMPILE,
                                 starts_with(call->name, "nvrtc") ? "NVRTC" : "nvJitLink"};
    if (strstr(call->name, "GraphInstantiate"))
        activity.kind = DOING_GRAPH;
    if (pins_host_memory(call))
        activity.kind = DOING_PIN;
    // A small copy takes long only because it waits for the kernels before it.
    if (activity.kind == DOING_COPY && call->bytes < 65536 && call->ns > 1000000)
        activity.kind = DOING_GPU_WAIT;
    if (activity.kind == DOING_COPY || activity.kind == DOING_PIN)
        activity.bytes = call->bytes > 0 && call->bytes < LARGEST_NUMBER >> 16 ? call->bytes : 0;
    if (activity.kind == DOING_MODULES && call->image && call->image->library)
        activity.name = library_name(call->image->library);
    return activity;
}

static void add_calls(struct taking *taking)
{
    const struct process *process = taking->process;
    const struct call *capture = NULL;
    each(call, process->calls) {
        if (call->inherited || !call->name)
            continue;
        int64_t end = call->returned ? call->time + call->ns : process->last_time;
        add(taking, (struct interval){NULL, call->time, end, call->tid, activity_of(call)},
            call->stack);
        if (strstr(call->name, "BeginCapture"))
            capture = call;
        if (capture && strstr(call->name, "EndCapture")) {
            add(taking,
                (struct interval){NULL, capture->time, end, call->tid, {DOING_GRAPH, "capture"}},
                capture->stack);
            capture = NULL;
        }
    }
    each(jit, process->jits) {
        struct activity activity = jit->operation == JIT_COMPILE
                                       ? (struct activity){DOING_COMPILE, "the driver's JIT"}
                                       : (struct activity){DOING_MODULES, "the JIT cache"};
        add(taking,
            (struct interval){NULL, jit->time, jit->time + jit->ns,
                              jit->call ? jit->call->tid : process->pid, activity},
            jit->call ? jit->call->stack : NULL);
    }
}

// A trace does not say which thread loads a library. It is nearly always the main one.
static void add_libraries(struct taking *taking)
{
    const struct process *process = taking->process;
    int64_t exec = taking->into->program_start - taking->offset;
    if (process->forked_at == UNKNOWN && process->main_time != UNKNOWN)
        add(taking,
            (struct interval){
                NULL,
                exec < UNKNOWN && process->state != PROCESS_REPLACED ? exec : 0,
                process->main_time,
                process->pid,
                {DOING_LIBRARY, format("%s and its libraries", program_name(process))}},
            NULL);
    each(request, process->requests)
        if (request->name)
            add(taking,
                (struct interval){NULL,
                                  request->time,
                                  request->end,
                                  process->pid,
                                  {DOING_LIBRARY, file_name(request->name)}},
                NULL);
    each(library, process->constructors) {
        const struct mapping *mapping = library->mapping;
        add(taking,
            (struct interval){NULL,
                              mapping->constructor_start,
                              mapping->constructor_start + mapping->constructor_total_ns,
                              process->pid,
                              {DOING_CONSTRUCTOR, library_name(library)}},
            NULL);
    }
}

static struct tree_process *sampled_as(const struct tree *tree, const struct process *process,
                                       int64_t start)
{
    struct tree_process *candidate = find_number(&tree->by_pid, process->pid);
    while (candidate && !(same_text(candidate->host, process->host) &&
                          start > candidate->start - SAMPLING_DELAY_NS))
        candidate = candidate->same_pid;
    return candidate;
}

void add_trace_to_tree(struct tree *tree, const struct process *process)
{
    int64_t start_us = process->started_us - tree->origin_us;
    if (process->untraced || llabs(start_us) > LARGEST_NUMBER / 1000)
        return;
    struct taking taking = {process, .offset = start_us * 1000};
    int64_t last_work =
        process->last_work == UNKNOWN ? UNKNOWN : taking.offset + process->last_work;
    tree->last_work = last_work > tree->last_work ? last_work : tree->last_work;
    struct tree_process *into = taking.into = sampled_as(
        tree, process, taking.offset + (process->forked_at > 0 ? process->forked_at : 0));
    if (!into)
        return;
    into->rank = process->rank == UNKNOWN ? into->rank : process->rank;
    into->last_work = last_work > into->last_work ? last_work : into->last_work;
    into->was_cut_off |= process->state == PROCESS_KILLED || process->state == PROCESS_RUNNING;
    into->has_exited |= process->state == PROCESS_EXITED;
    into->reports_signal |= process->status == 124 || process->status > 128;
    into->ended_in_cuda |= find_open_calls(process).count > 0;
    add_libraries(&taking);
    add_calls(&taking);
}

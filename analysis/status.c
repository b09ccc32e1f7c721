#include "analysis/status.h"

#include "analysis/libraries.h"
#include "trace/results.h"
#include "util/units.h"

const char *process_label(const struct process *process)
{
    return process->rank == UNKNOWN ? format("%s (pid %ld)", program_name(process), process->pid)
                                    : format("rank %ld", process->rank);
}

const char *state_name(const struct process *process)
{
    static const char *const names[] = {"running", "exited", "killed", "replaced", "sandboxed"};
    return names[process->state];
}

const char *failure_text(int64_t result)
{
    return format("failed: %s (%ld)", result_meaning(result), result);
}

const char *call_outcome(const struct call *call)
{
    return !call->returned ? "did not return" : call->result ? failure_text(call->result) : NULL;
}

open_call_list find_open_calls(const struct process *process)
{
    open_call_list calls = {0};
    struct map threads = {0};
    if (process->state == PROCESS_EXITED)
        return calls;
    each(call, process->calls) {
        if (!call->returned && !call->inherited) {
            *APPEND(calls, NEW(struct open_call)) = (struct open_call){
                call->name, call->tid, process->last_time - call->time, call->stack};
            *map_number(&threads, call->tid) = call;
        }
    }
    each(wait, process->waits)
        if (wait->until == UNKNOWN && !*map_number(&threads, wait->tid))
            *APPEND(calls, NEW(struct open_call)) =
                (struct open_call){wait->call, wait->tid, process->last_time - wait->since};
    return calls;
}

const char *state_text(const struct process *process)
{
    open_call_list calls = find_open_calls(process);
    const char *where = calls.count ? format(" in %s", FIRST(calls)->name) : "";
    switch (process->state) {
    case PROCESS_EXITED:
        return format("exited with status %s", count_text(process->status));
    case PROCESS_REPLACED:
        return "went on as another program";
    case PROCESS_SANDBOXED:
        return "entered a seccomp sandbox, where it cannot be traced";
    case PROCESS_KILLED:
        return process->signal > 0 ? format("killed by signal %ld%s", process->signal, where)
                                   : format("killed%s", where);
    default:
        return calls.count ? format("waiting%s", where) : "still running";
    }
}

int64_t since_start(const struct process *process, int64_t time)
{
    return process->forked_at == UNKNOWN || time == UNKNOWN ? time
           : time > process->forked_at                      ? time - process->forked_at
                                                            : UNKNOWN;
}

text_list find_caveats(const struct process *process)
{
    static const struct {
        const char *source, *consequence;
    } losses[] = {
        {"cupti", "No CUPTI, so modules, JIT and GPU times are unknown"},
        {"cupti records", "The latest JIT and GPU times are unknown"},
        {"interposition", "Application launches may be missing"},
        {"names", "--names could not go on"},
    };
    text_list caveats = {0};
    if (process->window_end != UNKNOWN)
        APPEND(caveats,
               format("The start-up window closed after %s (%s). Later launches are only counted.",
                      duration_text(since_start(process, process->window_end)),
                      process->window_reason));
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        const struct source *source = source_named(process, losses[i].source);
        if (source && !source->working)
            APPEND(caveats, format("%s: %s.", losses[i].consequence, source->detail));
    }
    if (bypassing_library(process))
        APPEND(caveats, format("%s was loaded with RTLD_DEEPBIND, so its CUDA calls are not seen.",
                               library_name(bypassing_library(process))));
    if (has_names(process))
        APPEND(caveats, "Times and memory include the observer behind --names.");
    if (process->names_end != UNKNOWN && process->window_end == UNKNOWN)
        APPEND(caveats, format("The observer detached after %s; later launches are unnamed and "
                               "later modules not listed.",
                               duration_text(since_start(process, process->names_end))));
    if (process->launches.inexact)
        APPEND(caveats, format("The count of internal launches is not exact: %s.",
                               process->launches.inexact));
    if (process->damaged_lines)
        APPEND(caveats, format("%s of the trace could not be read.",
                               plural(process->damaged_lines, "line", "lines")));
    if (process->dropped > 0)
        APPEND(caveats,
               format("%s left out of the trace.",
                      plural(process->dropped, "repeated event was", "repeated events were")));
    return caveats;
}

const char *driver_version(const struct process *process)
{
    const struct library *driver = driver_library(process);
    const char *name = driver ? file_name(driver->file.path) : "";
    if (starts_with(name, "libcuda.so.") && strchr(name + strlen("libcuda.so."), '.'))
        return name + strlen("libcuda.so.");
    return process->cuda_version > 0 ? format("for CUDA %ld.%ld", process->cuda_version / 1000,
                                              process->cuda_version % 1000 / 10)
                                     : NULL;
}

const char *window_text(const struct process *process)
{
    if (process->window_ns != UNKNOWN)
        return format("%gs", (double)process->window_ns / 1e9);
    return process->window_operations == UNKNOWN ? "all" : count_text(process->window_operations);
}

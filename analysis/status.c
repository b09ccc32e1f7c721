#include "analysis/status.h"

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

struct standing standing_of(const struct process *process)
{
    open_call_list calls = find_open_calls(process);
    return (struct standing){lasting_copy(program_name(process)),
                             process->pid,
                             process->rank,
                             process->state,
                             process->status,
                             process->signal,
                             calls.count ? lasting_copy(FIRST(calls)->name) : NULL,
                             process->damaged_lines};
}

bool is_in_trouble(const struct standing *standing)
{
    bool ended_well = standing->state == PROCESS_REPLACED ||
                      (standing->state == PROCESS_EXITED && !standing->status);
    return standing->damaged || !ended_well;
}

const char *window_setting(const struct process *process)
{
    if (process->window_ns != UNKNOWN)
        return format("%gs", (double)process->window_ns / 1e9);
    return process->window_operations == UNKNOWN ? "all"
                                                 : format("%ld", process->window_operations);
}

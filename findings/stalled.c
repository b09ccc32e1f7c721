// A call waited behind a running kernel, or the process was killed, or is stuck, inside one.
#include "analysis/status.h"
#include "findings/finding.h"

#define LONG_WAIT_NS 250000000
#define STUCK_NS 5000000000

static bool loads_code(const struct process *process, const struct call *call)
{
    each(module, process->modules)
        if (module->call == call)
            return true;
    return call->class == CLASS_LOAD || call->class == CLASS_USE;
}

// A kernel that was running when the call began, and ended late in it.
static const struct call *kernel_ahead_of(const struct process *process, const struct call *call)
{
    each(launch, process->calls) {
        int64_t end = launch->gpu_start + launch->gpu_ns;
        if (launch->kernel && launch->gpu_ns >= LONG_WAIT_NS && launch->id < call->id &&
            end > call->time + call->ns * 3 / 4 && launch->gpu_start < call->time + call->ns / 4)
            return launch;
    }
    return NULL;
}

void find_stalled(const struct process *process, finding_list *findings)
{
    each(call, process->calls) {
        const struct call *ahead = call->ns >= LONG_WAIT_NS && loads_code(process, call)
                                       ? kernel_ahead_of(process, call)
                                       : NULL;
        if (ahead)
            FOUND(findings, stalled, NULL, call, ahead);
    }
    open_call_list calls = find_open_calls(process);
    each(call, calls)
        if (process->state == PROCESS_KILLED || call->ns >= STUCK_NS)
            FOUND(findings, stalled, call->stack, .open = call);
}

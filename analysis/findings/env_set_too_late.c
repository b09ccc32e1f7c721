// A variable that the driver reads in cuInit was changed afterwards.
#include <strings.h>

#include "analysis/findings.h"
#include "analysis/stacks.h"

static bool changes_nothing(const struct process *process, const struct variable_change *change)
{
    bool same_mode = same_text(change->name, "CUDA_MODULE_LOADING") &&
                     strcasecmp(change->value ?: "LAZY", process->loading ?: "") == 0;
    return same_mode || same_text(change->value, variable_of(process, change->name)) ||
           same_text(change->name, "CUDA_HOME") || !starts_with(change->name, "CUDA_");
}

void find_env_set_too_late(struct process *process, struct findings *findings)
{
    const struct call *init = process->init;
    if (!init || init->result)
        return;
    each(change, process->variable_changes) {
        if (change->event.time < init->time || changes_nothing(process, change))
            continue;
        struct trigger where = find_stack_trigger(process, change->event.stack);
        const char *in_force = variable_of(process, change->name);
        report_finding(
            findings,
            format("%s was %s in %s, after %s had started CUDA. For this process it stays %s.",
                   change->name, change->value ? format("set to '%s'", change->value) : "unset",
                   where.user ? frame_text(where.user) : site_text(&where),
                   trigger_text(process, init), in_force ? format("'%s'", in_force) : "unset"),
            "Set it before that first call, or outside the program.", init->stack);
    }
}

// A variable that the driver reads in cuInit was changed afterwards.
#include <strings.h>

#include "findings/finding.h"

static bool changes_nothing(const struct process *process, const struct variable_change *change)
{
    bool same_mode =
        same_text(change->name, "CUDA_MODULE_LOADING") &&
        strcasecmp(change->value ?: "LAZY", loading_mode_labels[process->loading]) == 0;
    return same_mode || same_text(change->value, variable_of(process, change->name)) ||
           same_text(change->name, "CUDA_HOME") || !starts_with(change->name, "CUDA_");
}

void find_env_set_too_late(const struct process *process, finding_list *findings)
{
    const struct call *init = process->init;
    if (!init || init->result)
        return;
    each(change, process->variable_changes)
        if (change->event.time >= init->time && !changes_nothing(process, change))
            FOUND(findings, env_set_too_late, init->stack, change);
}

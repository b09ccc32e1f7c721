// A context was created, and nothing was allocated, loaded or run in it.
#include "analysis/launches.h"
#include "findings/finding.h"

void find_unused_context(const struct process *process, finding_list *findings)
{
    if (!process->complete || why_uncovered(process, EVIDENCE(LAUNCHES)).id)
        return;
    each(context, process->contexts)
        if (!was_used(process, context))
            FOUND(findings, unused_context, context->call->stack, context);
}

// A context was created, and nothing was allocated, loaded or run in it.
#include "analysis/findings.h"
#include "analysis/launches.h"
#include "analysis/stacks.h"
#include "util/units.h"

void find_unused_context(struct process *process, struct findings *findings)
{
    // After the window, calls are not recorded one by one.
    if (!process->complete || process->window_end != UNKNOWN)
        return;
    each(context, process->contexts)
        if (!uses_of(process, context))
            report_finding(findings,
                           format("%s created a context on GPU %ld that was never used. It cost %s "
                                  "and %s of GPU memory.",
                                  trigger_text(process, context->call), context->device,
                                  duration_text(context->call->ns),
                                  context->memory == UNKNOWN ? "an unknown amount"
                                                             : size_text(context->memory)),
                           "Ask NVML for memory figures, and choose GPUs with "
                           "CUDA_VISIBLE_DEVICES; neither makes a context.",
                           context->call->stack);
}

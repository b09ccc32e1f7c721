// One kernel's stack frame made the driver reserve that much for every thread that the GPU can
// hold.
#include "binary/symbol_names.h"
#include "findings/finding.h"

// One finding for all the instances of a template.
static void predict(const struct process *process, finding_list *findings)
{
    struct map by_name = {0};
    each(module, process->modules) {
        each(kernel, module->image->kernels) {
            if (kernel->stack_bytes < LARGE_STACK_FRAME ||
                !is_users_library(module->image->library))
                continue;
            struct finding **known =
                (struct finding **)map_text(&by_name, short_name(kernel->name));
            if (!*known) {
                FOUND(findings, large_stack_frame, NULL, NULL, kernel);
                *known = LAST(*findings);
            } else if (kernel->stack_bytes > (*known)->large_stack_frame.predicted->stack_bytes) {
                (*known)->large_stack_frame.predicted = kernel;
            }
        }
    }
}

void find_large_stack_frame(const struct process *process, finding_list *findings)
{
    each(call, process->calls)
        if (call->class == CLASS_LAUNCH && call->local_bytes > 1024 && call->gpu_bytes >= 512 << 20)
            FOUND(findings, large_stack_frame, call->stack, call);
    if (process->is_predicted)
        predict(process, findings);
}

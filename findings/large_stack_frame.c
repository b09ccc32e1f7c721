// One kernel's stack frame made the driver reserve that much for every thread that the GPU can
// hold.
#include "findings/finding.h"

void find_large_stack_frame(const struct process *process, finding_list *findings)
{
    each(call, process->calls)
        if (call->class == CLASS_LAUNCH && call->local_bytes > 1024 && call->gpu_bytes >= 512 << 20)
            FOUND(findings, large_stack_frame, call->stack, call);
}

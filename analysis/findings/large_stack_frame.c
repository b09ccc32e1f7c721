// One kernel's stack frame made the driver reserve that much for every thread that the GPU can
// hold.
#include "analysis/findings.h"
#include "analysis/launches.h"
#include "analysis/ledger.h"
#include "symbols/names.h"
#include "util/units.h"

void find_large_stack_frame(struct process *process, struct findings *findings)
{
    each(call, process->calls)
        if (reserved_stacks(call) && call->gpu_bytes >= 512 << 20)
            report_finding(
                findings,
                format("%s has a stack frame of %s, so its launch made the driver reserve %s more "
                       "of GPU memory: that much stack for every thread that the GPU can hold.",
                       short_name(kernel_name(call->kernel)), size_text(call->local_bytes),
                       size_text(call->gpu_bytes)),
                "Move large local arrays to shared or global memory; nvcc -Xptxas -v shows each "
                "frame.",
                call->stack);
}

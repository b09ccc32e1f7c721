// CUDA was started in the parent, so the forked child cannot use it.
#include "common/results.h"
#include "findings/finding.h"

void find_init_before_fork(const struct process *process, finding_list *findings)
{
    const struct call *init = process->inherited_init, *failure = NULL;
    each(call, process->failures)
        failure = failure ?: call->result == RESULT_NOT_INITIALIZED ? call : NULL;
    if (init && !init->result && failure)
        FOUND(findings, init_before_fork, init->stack, failure);
}

// CUDA was started in the parent, so the forked child cannot use it.
#include "analysis/findings.h"
#include "analysis/stacks.h"
#include "trace/results.h"

void find_init_before_fork(struct process *process, struct findings *findings)
{
    const struct call *init = process->inherited_init, *failure = NULL;
    each(call, process->failures)
        failure = failure ?: call->result == RESULT_NOT_INITIALIZED ? call : NULL;
    if (!init || init->result || !failure)
        return;
    const char *chain = import_chain(process, init->stack);
    struct trigger fork =
        find_stack_trigger(process, process->forks.count ? FIRST(process->forks)->stack : NULL);
    report_finding(
        findings,
        format("%s fails with error 3, because the parent had started CUDA before it forked in %s. "
               "The parent started it by %s%s.",
               trigger_text(process, failure), site_text(&fork), trigger_text(process, init),
               chain ? format(", while importing %s", chain) : ""),
        "Start CUDA only after the fork, ask NVML instead, or start children with spawn.",
        init->stack);
}

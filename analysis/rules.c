#include "analysis/rules.h"

#include "analysis/attribution.h"
#include "analysis/driver_state.h"
#include "analysis/launches.h"
#include "analysis/ledger.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "analysis/stacks.h"
#include "analysis/status.h"
#include "trace/results.h"
#include "util/units.h"

static const struct verdict holds = {HOLDS};

bool rule_needs_gpu(const struct rule *rule)
{
    return rule->kind == RULE_DENY ? rule->finding.needs != ANY_TRACE : rule->kind != RULE_NO_INIT;
}

bool rule_needs_whole_run(const struct rule *rule)
{
    return rule->kind == RULE_DENY ? rule->finding.needs >= MODULE_LOADS
                                   : rule->kind == RULE_NO_ERRORS || rule->kind == RULE_NO_JIT;
}

static bool driver_never_worked(const struct process *process)
{
    return first_cuda_call(process) && !has_initialised_cuda(process) &&
           (process->init || !driver_library(process) || uses_stub(process) ||
            runtime_gave_up(process));
}

static struct verdict judge_init(const struct process *process)
{
    const struct call *call = process->init ?: runtime_gave_up(process);
    const char *chain = call ? import_chain(process, call->stack) : NULL;
    if (call)
        return (struct verdict){BROKEN,
                                join(format("CUDA was started by %s", trigger_text(process, call)),
                                     ", while importing ", chain),
                                call->stack};
    if (driver_never_worked(process))
        return (struct verdict){UNPROVEN,
                                "it looked for the driver and found none that works, so it may "
                                "have meant to start CUDA",
                                first_cuda_call(process)->stack};
    return holds;
}

static struct verdict judge_contexts(const struct process *process, int64_t limit)
{
    if ((int64_t)process->contexts.count <= limit)
        return holds;
    const struct call *call = process->contexts.items[limit]->call;
    return (struct verdict){BROKEN,
                            format("%s; number %ld was made by %s",
                                   plural((int64_t)process->contexts.count, "context", "contexts"),
                                   limit + 1, trigger_text(process, call)),
                            call->stack};
}

static struct verdict unless_loads_were_missed(const struct process *process)
{
    if (jit_count(process, "compile") == UNKNOWN)
        return (struct verdict){
            UNPROVEN, "CUPTI was not running, and nothing else shows what loading a module took"};
    each(image, process->images)
        if (image->load->late)
            return (struct verdict){
                UNPROVEN,
                "modules were loaded after the window had closed; record with --window all"};
    return holds;
}

static struct verdict unless_runtime_calls_were_missed(const struct process *process)
{
    if (!process->contexts.count)
        return holds;
    if (!working_source(process, "cupti"))
        return (struct verdict){
            UNPROVEN,
            "CUPTI was not running, and nothing else shows a call that the CUDA runtime refuses"};
    if (process->window_end != UNKNOWN)
        return (struct verdict){UNPROVEN, "after the window, nothing shows a call that the CUDA "
                                          "runtime refuses; record with --window all"};
    return holds;
}

static struct verdict judge_jit(const struct process *process)
{
    const struct jit *jit = FIRST(process->jits);
    const struct image *image = jit && jit->call ? jit->call->image : NULL;
    if (jit)
        return (struct verdict){BROKEN, format("%s%s%s needed the driver's JIT compiler",
                                               image ? image_name(image) : "a module",
                                               image && image->library ? " in " : "",
                                               image ? library_name(image->library) ?: "" : "")};
    return unless_loads_were_missed(process);
}

static struct verdict judge_errors(const struct process *process)
{
    const struct call *call = FIRST(process->failures) ?: runtime_gave_up(process);
    if (!call)
        return unless_runtime_calls_were_missed(process);
    const char *text =
        call->result > 0
            ? join(failed_call_text(process, call), " ", failure_text(call->result))
            : join(trigger_text(process, call), " ", failure_text(RESULT_INSUFFICIENT_DRIVER));
    return (struct verdict){BROKEN, text, call->stack};
}

static struct verdict judge_internal_launches(const struct process *process, int64_t limit)
{
    if (process->launches.internal <= limit)
        return process->launches.inexact
                   ? (struct verdict){UNPROVEN, format("the count is not exact: %s",
                                                       process->launches.inexact)}
                   : holds;
    cause_list causes = group_causes(process);
    const struct cause *cause = FIRST(causes);
    return (struct verdict){
        BROKEN,
        join(format("%s internal launches", internal_count_text(process)), "; ",
             cause ? format("%ld × %s", cause->count, cause_text(cause->first)) : NULL),
        cause && cause->first->call ? cause->first->call->stack : NULL};
}

static struct verdict judge_memory(const struct process *process, int64_t limit)
{
    struct ledger ledger = driver_memory_ledger(process);
    if (ledger.total == UNKNOWN)
        return (struct verdict){UNPROVEN, "this driver's allocations could not be read"};
    if ((ledger.total + (1 << 20) - 1) >> 20 <= limit)
        return holds;
    return (struct verdict){BROKEN,
                            format("the driver took %s, %s of it for %s", size_text(ledger.total),
                                   size_text(ledger.rows.items[0]->amount),
                                   ledger.rows.items[0]->label),
                            process->contexts.count ? LAST(process->contexts)->call->stack : NULL};
}

static struct verdict judge_finding(const struct process *process, const struct finding_kind *kind,
                                    const struct findings *findings)
{
    each(finding, findings->list)
        if (same_text(finding->id, kind->id))
            return (struct verdict){BROKEN, finding->message, finding->stack};
    return kind->needs == MODULE_LOADS    ? unless_loads_were_missed(process)
           : kind->needs == RUNTIME_CALLS ? unless_runtime_calls_were_missed(process)
                                          : holds;
}

static struct verdict judge(const struct rule *rule, struct process *process,
                            const struct findings *findings)
{
    switch (rule->kind) {
    case RULE_NO_INIT:
        return judge_init(process);
    case RULE_NO_CONTEXT:
    case RULE_MAX_CONTEXTS:
        return judge_contexts(process, rule->limit);
    case RULE_NO_JIT:
        return judge_jit(process);
    case RULE_NO_ERRORS:
        return judge_errors(process);
    case RULE_MAX_INTERNAL_LAUNCHES:
        return judge_internal_launches(process, rule->limit);
    case RULE_MAX_MEMORY:
        return judge_memory(process, rule->limit);
    default:
        return judge_finding(process, &rule->finding, findings);
    }
}

struct verdict judge_rule(const struct rule *rule, struct process *process,
                          const struct findings *findings)
{
    if (rule_needs_gpu(rule) && uses_stand_in(process))
        return (struct verdict){UNPROVEN, "it needs a GPU"};
    struct verdict verdict = judge(rule, process, findings);
    if (verdict.outcome == HOLDS && bypassing_library(process))
        return (struct verdict){UNPROVEN, format("RTLD_DEEPBIND hides the CUDA calls of %s",
                                                 library_name(bypassing_library(process)))};
    bool judged_by_failure = rule->kind == RULE_DENY && rule->finding.needs == A_DRIVER;
    if (verdict.outcome == HOLDS && rule_needs_gpu(rule) && !judged_by_failure &&
        driver_never_worked(process))
        return (struct verdict){
            UNPROVEN,
            "CUDA would not start, so the trace cannot show what the program does on a GPU"};
    return verdict;
}

#include "findings/rules.h"

#include "analysis/attribution.h"
#include "analysis/driver_state.h"
#include "analysis/launches.h"
#include "analysis/ledgers.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "analysis/stacks.h"

static const struct verdict holds = {HOLDS};

// What must be whole for the rule to be proved.
static unsigned evidence_for(const struct rule *rule)
{
    static const unsigned kinds[] = {
        [RULE_NO_INIT] = EVIDENCE(DRIVER_USE),
        [RULE_NO_CONTEXT] = EVIDENCE(CONTEXTS),
        [RULE_NO_JIT] = EVIDENCE(JIT),
        [RULE_NO_ERRORS] = EVIDENCE(FAILED_CALLS) | EVIDENCE(LAUNCHES),
        [RULE_MAX_CONTEXTS] = EVIDENCE(CONTEXTS),
        [RULE_MAX_INTERNAL_LAUNCHES] = EVIDENCE(INTERNAL_LAUNCHES),
        [RULE_MAX_MEMORY] = EVIDENCE(MEMORY),
    };
    return rule->kind == RULE_DENY ? finding_type(rule->denied).evidence : kinds[rule->kind];
}

static enum machine_need machine_for(const struct rule *rule)
{
    if (rule->kind == RULE_DENY)
        return finding_type(rule->denied).machine;
    return rule->kind == RULE_NO_INIT ? ANY_MACHINE : A_GPU;
}

bool rule_needs_gpu(const struct rule *rule)
{
    return machine_for(rule) != ANY_MACHINE;
}

bool rule_needs_whole_run(const struct rule *rule)
{
    return evidence_for(rule) & EVIDENCE_OF_WINDOW;
}

static bool driver_never_worked(const struct process *process)
{
    return first_cuda_call(process) && !has_initialised_cuda(process) &&
           (process->init || !driver_library(process) || uses_stub(process) ||
            runtime_gave_up(process));
}

static struct verdict broken_by(const struct call *call)
{
    return call ? (struct verdict){BROKEN, .call = call} : holds;
}

static struct verdict judge_init(const struct process *process)
{
    const struct call *call = process->init ?: runtime_gave_up(process);
    if (!call && driver_never_worked(process))
        return (struct verdict){UNPROVEN, BECAUSE(DRIVER_NOT_FOUND), first_cuda_call(process)};
    return broken_by(call);
}

// A lower bound can break a limit, and cannot prove it.
static struct verdict judge_limit(struct figure figure, int64_t limit, const struct call *culprit)
{
    if (figure.value > limit)
        return (struct verdict){BROKEN, .call = culprit};
    return figure.certainty == EXACT ? holds : (struct verdict){UNPROVEN, figure.why};
}

static struct verdict judge_internal_launches(const struct process *process, int64_t limit)
{
    cause_list causes = group_causes(process);
    return judge_limit(internal_launches(process), limit,
                       causes.count ? FIRST(causes)->first->call : NULL);
}

static struct verdict judge_memory(const struct process *process, int64_t limit)
{
    struct figure mebibytes = driver_memory(process);
    if (mebibytes.value != UNKNOWN)
        mebibytes.value = (mebibytes.value + (1 << 20) - 1) >> 20;
    return judge_limit(mebibytes, limit,
                       process->contexts.count ? LAST(process->contexts)->call : NULL);
}

static struct verdict judge_what_is_seen(const struct rule *rule, const struct process *process,
                                         const finding_list *findings)
{
    switch (rule->kind) {
    case RULE_NO_INIT:
        return judge_init(process);
    case RULE_NO_CONTEXT:
    case RULE_MAX_CONTEXTS:
        return (int64_t)process->contexts.count > rule->limit
                   ? broken_by(process->contexts.items[rule->limit]->call)
                   : holds;
    case RULE_NO_JIT:
        return jits_of(process, JIT_COMPILE) ? (struct verdict){BROKEN} : holds;
    case RULE_NO_ERRORS:
        return broken_by(FIRST(process->failures) ?: runtime_gave_up(process));
    case RULE_MAX_INTERNAL_LAUNCHES:
        return judge_internal_launches(process, rule->limit);
    case RULE_MAX_MEMORY:
        return judge_memory(process, rule->limit);
    default:
        each(finding, *findings)
            if (finding->kind == rule->denied)
                return (struct verdict){BROKEN, .finding = finding};
        return holds;
    }
}

static struct reason why_unread(const struct process *process)
{
    each(library, process->program.libraries)
        if (library->is_unread && is_users_library(library) && *library->file.path == '/')
            return BECAUSE(LIBRARY_GONE, library_name(library));
    return BECAUSE(NONE);
}

static bool can_be_judged_from_files(const struct rule *rule)
{
    return rule->kind == RULE_DENY
               ? can_be_predicted(rule->denied)
               : rule->kind == RULE_NO_JIT || rule->kind == RULE_MAX_INTERNAL_LAUNCHES;
}

struct verdict judge_rule(const struct rule *rule, const struct process *process,
                          const finding_list *findings)
{
    if (process->is_predicted && !can_be_judged_from_files(rule))
        return (struct verdict){UNPROVEN, BECAUSE(NEEDS_A_RUN)};
    if (!process->is_predicted && rule->kind == RULE_DENY &&
        rule->denied == FINDING_no_code_for_gpu)
        return (struct verdict){UNPROVEN, BECAUSE(NEEDS_THE_FILES)};
    if (rule_needs_gpu(rule) && uses_stand_in(process))
        return (struct verdict){UNPROVEN, BECAUSE(NEEDS_GPU)};
    struct verdict verdict = judge_what_is_seen(rule, process, findings);
    if (verdict.outcome != HOLDS)
        return verdict;
    struct reason why = why_uncovered(process, evidence_for(rule));
    if (!why.id && machine_for(rule) == A_GPU && driver_never_worked(process))
        why = BECAUSE(DRIVER_FAILED);
    // Ranks that wait for a slow one pause as long as it does.
    if (!why.id && rule->kind == RULE_DENY && rule->denied == FINDING_slow_rank &&
        process->rank != UNKNOWN && longest_pause(process) > SLOW_RANK_NS)
        why = BECAUSE(ALL_PAUSED);
    if (!why.id && rule->kind == RULE_DENY && rule->denied == FINDING_unused_context &&
        may_hide_unused_context(process))
        why = BECAUSE(WINDOW_CLOSED);
    // These two are read from the files.
    if (!why.id && rule->kind == RULE_DENY &&
        (rule->denied == FINDING_header_data || rule->denied == FINDING_empty_kernel))
        why = why_unread(process);
    return why.id ? (struct verdict){UNPROVEN, why} : holds;
}

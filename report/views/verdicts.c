#include "report/views/verdicts.h"

#include "analysis/attribution.h"
#include "analysis/launches.h"
#include "common/results.h"
#include "report/findings_json.h"
#include "report/job_report.h"
#include "report/startup_json.h"
#include "report/views/parts.h"
#include "report/words/findings.h"
#include "report/words/jobs.h"
#include "report/words/launches.h"
#include "report/words/ledgers.h"
#include "report/words/parts.h"
#include "report/words/process.h"
#include "report/words/stacks.h"
#include "report/words/units.h"

enum { MOST_SHOWN = 3, MOST_FRAMES = 40 };

struct checking {
    json_t *document;
    const rule_set *rules;
    const struct check_setting *setting;
    int64_t (*counts)[BROKEN + 1]; // for each rule, by outcome
    int64_t doubts;
};

static const char *jit_breach(const struct process *process)
{
    const struct call *call = NULL;
    each(jit, process->jits)
        call = !call && jit->operation == JIT_COMPILE ? jit->call : call;
    const struct image *image = call ? call->image : NULL;
    return format(process->is_predicted ? "%s would need the driver's JIT compiler"
                                        : "%s needed the driver's JIT compiler",
                  image ? join(image_name(image), " in ", library_name(image->library))
                        : "a module");
}

static const char *internal_launch_breach(const struct process *process)
{
    cause_list causes = group_causes(process);
    const struct cause *cause = FIRST(causes);
    return join(counted_figure(internal_launches(process), "internal launch", "internal launches"),
                "; ", cause ? format("%ld × %s", cause->count, cause_text(cause->first)) : NULL);
}

static const char *memory_breach(const struct process *process)
{
    struct ledger ledger = driver_memory_ledger(process);
    if (!ledger.rows.count)
        return format("the driver took %s", figure_text(driver_memory(process), size_text));
    return format("the driver took %s, %s of it for %s",
                  figure_text(driver_memory(process), size_text),
                  size_text(FIRST(ledger.rows)->amount), row_label(FIRST(ledger.rows)));
}

static const char *breach_text(const struct rule *rule, const struct process *process,
                               const struct verdict *verdict)
{
    const struct call *call = verdict->call;
    switch (rule->kind) {
    case RULE_NO_INIT:
        return join(format("CUDA was started by %s", trigger_text(process, call)),
                    ", while importing ", import_text(call->stack));
    case RULE_NO_CONTEXT:
    case RULE_MAX_CONTEXTS:
        return format("%s; number %ld was made by %s",
                      plural((int64_t)process->contexts.count, "context", "contexts"),
                      rule->limit + 1, trigger_text(process, call));
    case RULE_NO_JIT:
        return jit_breach(process);
    case RULE_NO_ERRORS:
        return call->result > 0
                   ? join(failed_call_text(process, call), " ", failure_text(call->result))
                   : join(trigger_text(process, call), " ",
                          failure_text(RESULT_INSUFFICIENT_DRIVER));
    case RULE_MAX_INTERNAL_LAUNCHES:
        return internal_launch_breach(process);
    case RULE_MAX_MEMORY:
        return memory_breach(process);
    default:
        return word_finding(process, verdict->finding).message;
    }
}

static void doubt(struct checking *checking, const char *reason)
{
    if (checking->doubts++ < MOST_SHOWN)
        styled(checking->document, YELLOW, "UNPROVEN: %s", reason);
}

// Returns how many have had that outcome.
static int64_t tell(struct checking *checking, size_t rule, enum outcome outcome, const char *text)
{
    int64_t count = ++checking->counts[rule][outcome];
    if (count <= MOST_SHOWN)
        styled(checking->document, outcome == BROKEN ? RED : YELLOW, "%s %s: %s",
               outcome == BROKEN ? "FAILED" : "UNPROVEN", checking->rules->items[rule]->text, text);
    return count;
}

static void check_rule(struct checking *checking, size_t index, const struct process *process,
                       const finding_list *findings)
{
    const struct rule *rule = checking->rules->items[index];
    struct verdict verdict = judge_rule(rule, process, findings);
    if (verdict.outcome == HOLDS || (checking->setting->without_gpu && rule_needs_gpu(rule)))
        return;
    const char *text =
        verdict.outcome == BROKEN ? breach_text(rule, process, &verdict) : reason_text(verdict.why);
    if (tell(checking, index, verdict.outcome,
             join(process->is_predicted ? prediction_label(process)
                                        : process_label(standing_of(process)),
                  ": ", text)) > 1)
        return;
    const struct stack *stack = verdict.call ? verdict.call->stack : NULL;
    json_t *frames = stack_json(verdict.finding ? verdict.finding->stack : stack);
    add_stack(checking->document, frames, MOST_FRAMES);
    json_decref(frames);
}

static void check_process(const struct process *process, const finding_list *findings, void *data)
{
    struct checking *checking = data;
    struct standing standing = standing_of(process);
    for (size_t i = 0; i < checking->rules->count; i++)
        check_rule(checking, i, process, findings);
    if (!process->complete)
        doubt(checking, format("the trace of %s is incomplete: %s", process_label(standing),
                               standing.damaged ? "it is damaged" : state_text(standing)));
    else if (checking->setting->judges_status && process->status > 0)
        doubt(checking, format("%s %s", process_label(standing), state_text(standing)));
}

static void check_startup(struct checking *checking, size_t index, const struct walk *walk)
{
    const struct account *account = make_account(walk->tree);
    json_t *findings = startup_findings_json(account);
    each_element(finding, findings)
        if (same_text(text_of(finding, "id"),
                      finding_type(checking->rules->items[index]->denied).id))
            tell(checking, index, BROKEN, text_of(finding, "message"));
    json_decref(findings);
    if (!account) {
        tell(checking, index, UNPROVEN, reason_text(BECAUSE(NO_SAMPLES)));
        return;
    }
    each(lack, account->tree->lacks)
        if (lack->id != REASON_NO_PERF_EVENTS)
            tell(checking, index, UNPROVEN, reason_text(*lack));
    if (account->tree->files_left_out)
        tell(checking, index, UNPROVEN, "the samples of some ranks are left out");
}

static void check_job(struct checking *checking, const struct job_report *report)
{
    const struct job *job = &report->job;
    for (size_t i = 0; i < checking->rules->count; i++) {
        const struct rule *rule = checking->rules->items[i];
        if (checking->setting->without_gpu && rule_needs_gpu(rule))
            tell(checking, i, UNPROVEN, reason_text(BECAUSE(NEEDS_GPU)));
        if (rule->kind == RULE_DENY && needs_samples(rule->denied))
            check_startup(checking, i, job->walk);
        each_element(finding, report->job_findings)
            if (rule->kind == RULE_DENY &&
                same_text(text_of(finding, "id"), finding_type(rule->denied).id))
                tell(checking, i, BROKEN, text_of(finding, "message"));
    }
    for (const struct omission *omission = job->walk->omissions; omission;
         omission = omission->next)
        if (omission->kind != UNFINISHED || checking->setting->judges_status)
            doubt(checking, omission_text(omission));
    if (missing_ranks(job).count)
        doubt(checking, format("there is no trace of %s", ranges_text(missing_ranks(job), "rank")));
    if (checking->setting->failure)
        doubt(checking, checking->setting->failure);
    if (!job->members.count)
        doubt(checking, "no process was traced");
}

int add_verdicts(json_t *document, struct walk *walk, const rule_set *rules,
                 const struct check_setting *setting)
{
    struct checking checking = {document, rules, setting,
                                pool_alloc(rules->count * sizeof *checking.counts)};
    each(rule, *rules)
        if (rule->kind == RULE_DENY && needs_samples(rule->denied) && !walk->tree)
            load_samples(walk);
    if (choice_text(&walk->run))
        styled(document, DIM, "%s", choice_text(&walk->run));
    struct job_report *report = gather_job_report(walk, check_process, &checking);
    check_job(&checking, report);
    bool broken = false, unproven = checking.doubts;
    for (size_t i = 0; i < rules->count; i++) {
        const int64_t *counts = checking.counts[i];
        broken |= counts[BROKEN] > 0;
        unproven |= counts[UNPROVEN] > 0;
        if (counts[BROKEN] > MOST_SHOWN)
            line(document, "%s failed in %ld processes in all.", rules->items[i]->text,
                 counts[BROKEN]);
        if (!counts[BROKEN] && !counts[UNPROVEN] && !checking.doubts)
            styled(document, GREEN, "PASSED %s (%s)", rules->items[i]->text,
                   walk->predicted
                       ? prediction_label(walk->predicted)
                       : plural((int64_t)report->job.members.count, "process", "processes"));
    }
    release_job_report(report);
    if (broken)
        return 1;
    return unproven ? EXIT_TROUBLE : 0;
}

#include "cli/checking.h"

#include "analysis/job_summary.h"
#include "analysis/status.h"
#include "cli/render.h"
#include "cli/terminal.h"

enum { MOST_SHOWN = 3, MOST_FRAMES = 40 };

struct checking {
    const rule_set *rules;
    const struct check_setting *setting;
    int64_t (*counts)[BROKEN + 1]; // for each rule, by outcome
    int64_t doubts;
};

static void doubt(struct checking *checking, const char *reason)
{
    if (checking->doubts++ < MOST_SHOWN)
        styled(YELLOW, "UNPROVEN: %s", reason);
}

static void tell(struct checking *checking, size_t index, const char *who,
                 const struct verdict *verdict, const struct process *process)
{
    if (checking->counts[index][verdict->outcome]++ >= MOST_SHOWN || verdict->outcome == HOLDS)
        return;
    styled(verdict->outcome == BROKEN ? RED : YELLOW, "%s %s: %s",
           verdict->outcome == BROKEN ? "FAILED" : "UNPROVEN", checking->rules->items[index]->text,
           join(who, ": ", verdict->reason));
    if (verdict->stack && checking->counts[index][verdict->outcome] == 1)
        render_stack(process, verdict->stack, MOST_FRAMES);
}

static void check_process(struct process *process, const struct findings *findings, void *data)
{
    struct checking *checking = data;
    for (size_t i = 0; i < checking->rules->count; i++) {
        if (checking->setting->without_gpu && rule_needs_gpu(checking->rules->items[i]))
            continue;
        struct verdict verdict = judge_rule(checking->rules->items[i], process, findings);
        tell(checking, i, process_label(process), &verdict, process);
    }
    if (!process->complete)
        doubt(checking, format("the trace of %s is incomplete: %s", process_label(process),
                               process->damaged_lines ? "it is damaged" : state_text(process)));
    else if (checking->setting->judges_status && process->status > 0)
        doubt(checking, format("%s %s", process_label(process), state_text(process)));
}

static void check_job(struct checking *checking, const struct job *job)
{
    const struct walk *walk = job->walk;
    for (size_t i = 0; i < checking->rules->count; i++) {
        const struct rule *rule = checking->rules->items[i];
        if (checking->setting->without_gpu && rule_needs_gpu(rule))
            tell(checking, i, NULL,
                 &(struct verdict){UNPROVEN, "it needs a GPU, and this machine has no driver"},
                 NULL);
        each_element(finding,
                     job->job_findings) if (same_text(text_of(finding, "id"), rule->finding.id))
            tell(checking, i, NULL, &(struct verdict){BROKEN, text_of(finding, "message")}, NULL);
    }
    each_element(note, walk->untraced) doubt(checking, json_string_value(note));
    each_element(note, walk->skipped) doubt(checking, json_string_value(note));
    each_element(note, walk->unfinished) if (checking->setting->judges_status)
        doubt(checking, json_string_value(note));
    if (missing_ranks(job))
        doubt(checking, format("there is no trace of %s", missing_ranks(job)));
    if (checking->setting->failure)
        doubt(checking, checking->setting->failure);
    if (!job->members.count)
        doubt(checking, "no process was traced");
}

int check_run(struct walk *walk, const rule_set *rules, const struct check_setting *setting)
{
    struct checking checking = {rules, setting, pool_alloc(rules->count * sizeof *checking.counts)};
    if (walk->run.note)
        styled(DIM, "%s", walk->run.note);
    struct job job = gather_job(walk, check_process, &checking);
    check_job(&checking, &job);
    bool broken = false, unproven = checking.doubts;
    for (size_t i = 0; i < rules->count; i++) {
        const int64_t *counts = checking.counts[i];
        broken |= counts[BROKEN] > 0;
        unproven |= counts[UNPROVEN] > 0;
        if (counts[BROKEN] > MOST_SHOWN)
            line("%s failed in %ld processes in all.", rules->items[i]->text, counts[BROKEN]);
        if (!counts[BROKEN] && !counts[UNPROVEN] && !checking.doubts)
            styled(GREEN, "PASSED %s (%s)", rules->items[i]->text,
                   plural((int64_t)job.members.count, "process", "processes"));
    }
    release_job(&job);
    return broken ? 1 : unproven ? EXIT_TROUBLE : 0;
}

// The report on a job.
#include "analysis/diff.h"
#include "analysis/job_summary.h"
#include "analysis/profile.h"
#include "cli/render.h"
#include "cli/terminal.h"
#include "util/units.h"

enum { MOST_GROUPS = 6, MOST_CHANGES = 2, MOST_GPUS = 16, MOST_FRAMES = 6 };

static void render_job_title(const struct job *job)
{
    const struct group *usual = job->groups.items[0];
    const json_t *conditions = json_object_get(usual->profile, "conditions");
    size_t ranks = rank_count(job);
    const char *title = format("%s · %s on %s", usual->members.items[0]->program,
                               ranks ? plural((int64_t)ranks, "rank", "ranks")
                                     : plural((int64_t)job->members.count, "process", "processes"),
                               plural((int64_t)host_count(job), "host", "hosts"));
    title = join(title, " · ", text_of(conditions, "GPU"));
    title = join(title, " · ",
                 text_of(conditions, "driver") ? format("driver %s", text_of(conditions, "driver"))
                                               : NULL);
    styled(BOLD, "%s", join(title, " · ", text_of(conditions, "module loading")));
    if (text_of(usual->profile, "trigger"))
        line("CUDA started by %s", text_of(usual->profile, "trigger"));
}

static void render_groups(const struct job *job)
{
    paragraph();
    for (size_t i = 0; i < job->groups.count && i < MOST_GROUPS; i++) {
        const struct group *group = job->groups.items[i];
        // A launcher that asks how many GPUs there are is no odd rank.
        if (i && rank_count(job) && group->members.items[0]->rank == UNKNOWN) {
            styled(DIM, "%s, with no rank: %s", members_text(&group->members),
                   profile_summary(group->profile));
            continue;
        }
        styled(i ? YELLOW : BOLD, "%s: %s", members_text(&group->members),
               profile_summary(group->profile));
        json_t *changes = diff_profiles(FIRST(job->groups)->profile, group->profile);
        render_changes(changes, 2, MOST_CHANGES);
        json_decref(changes);
    }
    size_t others = 0;
    for (size_t i = MOST_GROUPS; i < job->groups.count; i++)
        others += job->groups.items[i]->members.count;
    if (others)
        line("%s behaved in yet other ways: --json",
             plural((int64_t)others, "more process", "more processes"));

    if (missing_ranks(job))
        styled(RED, "%s: no trace; not started, not traced, or has not looked for CUDA",
               missing_ranks(job));
    trouble_list troubles = list_troubles(job);
    each(trouble, troubles)
        styled(RED, "%s: %s", members_text(&trouble->members), trouble->text);
}

static void phase_row(const char *phase, const char *minimum, const char *median,
                      const char *maximum, const char *slowest)
{
    line("  %s %s %s %s   %s", left(phase, 18), right(minimum, 8), right(median, 8),
         right(maximum, 8), slowest);
}

static void render_phases(const struct job *job)
{
    paragraph();
    phase_row("phase", "min", "median", "max", "slowest");
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        struct phase_spread spread = spread_of(job, phase);
        if (spread.slowest)
            phase_row(phase_labels[phase], duration_text(spread.minimum),
                      duration_text(spread.median), duration_text(spread.maximum),
                      members_text(&(member_list){(struct member **)&spread.slowest, 1}));
    }
}

static void gpu_row(const char *host, const char *gpu, const char *contexts, const char *memory,
                    const char *members)
{
    line("  %s %s %s %s   %s", left(shortened(host, 18), 18), left(gpu, 12), right(contexts, 8),
         right(memory, 9), members);
}

static int fullest_first(const void *a, const void *b)
{
    return COMPARE(((const struct gpu_use *)b)->contexts, ((const struct gpu_use *)a)->contexts);
}

static void render_gpus(const struct job *job)
{
    gpu_use_list gpus = list_gpus(job);
    if (!gpus.count)
        return;
    SORT(gpus, fullest_first);
    paragraph();
    gpu_row("host", "GPU", "contexts", "memory", "held by");
    for (size_t i = 0; i < gpus.count && i < MOST_GPUS; i++) {
        const struct gpu_use *gpu = gpus.items[i];
        gpu_row(gpu->host, gpu->uuid ? format("GPU-%.8s", gpu->uuid) : "unknown",
                count_text(gpu->contexts), size_text(gpu->memory), members_text(&gpu->members));
    }
    if (gpus.count > MOST_GPUS)
        line("  and %zu more GPUs, none with more contexts: --json", gpus.count - MOST_GPUS);
}

static void render_job_finding(const struct job_finding *entry)
{
    const json_t *json = entry->finding, *stack = json_object_get(json, "stack");
    struct finding finding = {format("%s (%s)", text_of(json, "id"), members_text(&entry->members)),
                              text_of(json, "severity"), text_of(json, "message")};
    render_finding(NULL, &finding);
    each_element(frame, stack) if (frame_index < MOST_FRAMES)
        styled(DIM, "    at %s", text_of(frame, "text"));
    if (text_of(json, "fix"))
        line("  Fix: %s", text_of(json, "fix"));
}

void render_job(const struct job *job)
{
    if (!job->members.count)
        return;
    render_job_title(job);
    render_groups(job);
    render_phases(job);
    render_gpus(job);
    each(finding, job->findings)
        render_job_finding(finding);
    paragraph();
    styled(DIM, "One process in full: %s.", rank_count(job) ? "--rank N" : "--pid N");
}

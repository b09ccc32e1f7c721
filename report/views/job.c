#include "report/views/job.h"

#include "analysis/diff.h"
#include "report/views/diff.h"
#include "report/views/parts.h"
#include "report/words/changes.h"
#include "report/words/jobs.h"
#include "report/words/parts.h"
#include "report/words/process.h"
#include "report/words/units.h"

enum { MOST_GROUPS = 6, MOST_CHANGES = 2, MOST_GPUS = 16 };

static void add_job_title(json_t *document, const struct job *job)
{
    const struct group *usual = job->groups.items[0];
    const json_t *conditions = json_object_get(usual->profile, "conditions");
    size_t ranks = rank_count(job);
    const char *title = format("%s · %s on %s", usual->members.items[0]->standing.program,
                               ranks ? plural((int64_t)ranks, "rank", "ranks")
                                     : plural((int64_t)job->members.count, "process", "processes"),
                               plural((int64_t)host_count(job), "host", "hosts"));
    title = join(title, " · ", text_of(conditions, "gpu"));
    const char *driver = driver_text(text_of(conditions, "driver"), text_of(conditions, "cuda"));
    title = join(title, " · ", driver ? format("driver %s", driver) : NULL);
    heading(document, "%s", join(title, " · ", text_of(conditions, "loading")));
    if (text_of(usual->profile, "trigger"))
        line(document, "CUDA started by %s",
             part_text(part_with_id(text_of(usual->profile, "trigger"))));
}

static void add_groups(json_t *document, const struct job *job)
{
    paragraph(document);
    for (size_t i = 0; i < job->groups.count && i < MOST_GROUPS; i++) {
        const struct group *group = job->groups.items[i];
        // A launcher that asks how many GPUs there are is no odd rank.
        if (i && rank_count(job) && group->members.items[0]->rank == UNKNOWN) {
            styled(document, DIM, "%s, with no rank: %s", members_text(&group->members),
                   profile_summary(group->profile));
            continue;
        }
        styled(document, i ? YELLOW : BOLD, "%s: %s", members_text(&group->members),
               profile_summary(group->profile));
        json_t *changes =
            group->profile
                ? worded_changes(diff_profiles(FIRST(job->groups)->profile, group->profile))
                : NULL;
        add_changes(document, changes, MOST_CHANGES);
        json_decref(changes);
    }
    size_t others = 0;
    for (size_t i = MOST_GROUPS; i < job->groups.count; i++)
        others += job->groups.items[i]->members.count;
    if (others)
        line(document, "%s behaved in yet other ways: --json",
             plural((int64_t)others, "more process", "more processes"));

    if (missing_ranks(job).count)
        styled(document, RED, "%s: no trace; not started, not traced, or has not looked for CUDA",
               ranges_text(missing_ranks(job), "rank"));
    trouble_list troubles = list_troubles(job);
    each(trouble, troubles)
        styled(document, RED, "%s: %s", members_text(&trouble->members), trouble->text);
}

static void add_phases(json_t *document, const struct job *job)
{
    paragraph(document);
    json_t *table = TABLE(document, {"phase", 18}, {"min", 8, RIGHT}, {"median", 8, RIGHT},
                          {"max", 8, RIGHT}, {"slowest", .gap = 2});
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        struct phase_spread spread = spread_of(job, phase);
        if (spread.slowest)
            ROW(table, phase_labels[phase], duration_text(spread.minimum),
                duration_text(spread.median), duration_text(spread.maximum),
                member_text(spread.slowest));
    }
}

static void add_memory_spread(json_t *document, const struct job *job)
{
    member_list members = members_by_memory(job);
    if (members.count < 2)
        return;
    const struct member *fattest = FIRST(members), *median = members.items[members.count / 2];
    paragraph(document);
    line(document, "GPU memory at each one's peak: median %s, most %s in %s: --memory",
         figure_text(median->gpu_peak, size_text), figure_text(fattest->gpu_peak, size_text),
         member_text(fattest));
}

static int fullest_first(const void *a, const void *b)
{
    return COMPARE(((const struct gpu_use *)b)->contexts, ((const struct gpu_use *)a)->contexts);
}

static void add_gpus(json_t *document, const struct job *job)
{
    gpu_use_list gpus = list_gpus(job);
    if (!gpus.count)
        return;
    SORT(gpus, fullest_first);
    paragraph(document);
    json_t *table = TABLE(document, {"host", 18, CUT}, {"GPU", 12}, {"contexts", 8, RIGHT},
                          {"at once", 0, RIGHT, 1}, {"held by", .gap = 2});
    for (size_t i = 0; i < gpus.count && i < MOST_GPUS; i++) {
        const struct gpu_use *gpu = gpus.items[i];
        ROW(table, gpu->host, gpu->uuid ? format("GPU-%.8s", gpu->uuid) : "unknown",
            count_text(gpu->contexts), figure_text(gpu->memory, size_text),
            members_text(&gpu->members));
    }
    if (gpus.count > MOST_GPUS)
        line(document, "  and %zu more GPUs, none with more contexts: --json",
             gpus.count - MOST_GPUS);
}

void add_memory_by_rank(json_t *document, const struct job *job)
{
    enum { MOST_MEMBERS = 32 };
    member_list members = members_by_memory(job);
    paragraph(document);
    json_t *table = TABLE(document, {"process", 18}, {"host", 18, CUT}, {"at ready", 0, RIGHT},
                          {"at the peak", 0, RIGHT, 1});
    for (size_t i = 0; i < members.count && i < MOST_MEMBERS; i++) {
        const struct member *member = members.items[i];
        ROW(table, member_text(member), member->host, figure_text(member->gpu_at_ready, size_text),
            figure_text(member->gpu_peak, size_text));
    }
    if (members.count > MOST_MEMBERS)
        line(document, "  and %zu more, none with more memory: --json",
             members.count - MOST_MEMBERS);
    add_gpus(document, job);
}

void add_job(json_t *document, const struct job_report *report)
{
    const struct job *job = &report->job;
    if (!job->members.count)
        return;
    add_job_title(document, job);
    add_groups(document, job);
    add_phases(document, job);
    add_memory_spread(document, job);
    add_gpus(document, job);
    for (const struct shared_finding *shared = report->findings;
         shared < report->findings + FINDING_KIND_COUNT; shared++)
        if (shared->first)
            add_finding(document, shared->first, members_text(&shared->members));
    paragraph(document);
    styled(document, DIM, "One process in full: %s.", rank_count(job) ? "--rank N" : "--pid N");
}

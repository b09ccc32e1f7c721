#include "report/job_json.h"

#include "analysis/diff.h"
#include "report/findings_json.h"
#include "report/words/changes.h"
#include "report/words/jobs.h"

static json_t *members_json(const member_list *members)
{
    return JSON_OBJECT(
        {"text", json_text(members_text(members))},
        {"ranks",
         JSON_ARRAY(member, *members, member->rank == UNKNOWN ? NULL : json_count(member->rank))},
        {"pids", JSON_ARRAY(member, *members, json_count(member->pid))});
}

static json_t *group_json(const struct job *job, const struct group *group)
{
    return JSON_OBJECT({"members", members_json(&group->members)},
                       {"summary", json_text(profile_summary(group->profile))},
                       {"changes", group->profile
                                       ? worded_changes(diff_profiles(job->groups.items[0]->profile,
                                                                      group->profile))
                                       : json_array()});
}

static json_t *phases_json(const struct job *job)
{
    json_t *phases = json_array();
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        struct phase_spread spread = spread_of(job, phase);
        json_array_append_new(
            phases, JSON_OBJECT({"name", json_text(phase_labels[phase])},
                                {"min_ms", json_milliseconds(spread.minimum)},
                                {"median_ms", json_milliseconds(spread.median)},
                                {"max_ms", json_milliseconds(spread.maximum)},
                                {"slowest",
                                 json_text(spread.slowest ? member_text(spread.slowest) : NULL)}));
    }
    return phases;
}

static json_t *gpu_json(const struct gpu_use *gpu)
{
    return JSON_OBJECT({"host", json_text(gpu->host)}, {"uuid", json_text(gpu->uuid)},
                       {"gpu", json_text(gpu->gpu)}, {"contexts", json_count(gpu->contexts)},
                       {"memory_mib", json_mebibytes(gpu->memory.value)},
                       {"memory_is", certainty_json(gpu->memory)},
                       {"members", members_json(&gpu->members)});
}

json_t *job_json(const struct job *job)
{
    gpu_use_list gpus = list_gpus(job);
    trouble_list troubles = list_troubles(job);
    return JSON_OBJECT(
        {"size", json_count(job->size)}, {"hosts", json_count((int64_t)host_count(job))},
        {"complete", json_boolean(job->complete)},
        {"groups", JSON_ARRAY(group, job->groups, group_json(job, group))},
        {"missing", json_text(ranges_text(missing_ranks(job), "rank"))},
        {"troubles", JSON_ARRAY(trouble, troubles,
                                JSON_OBJECT({"text", json_text(trouble->text)},
                                            {"members", members_json(&trouble->members)}))},
        {"phases", phases_json(job)}, {"gpus", JSON_ARRAY(gpu, gpus, gpu_json(gpu))});
}

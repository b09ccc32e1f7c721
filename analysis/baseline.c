#include "analysis/baseline.h"

#include "analysis/job_summary.h"
#include "analysis/load/baseline_1.h"

#define FORMAT_KEY "ctxtrace_baseline"

enum { FORMAT = 2, MOST_GROUPS = 8 };

static json_t *group_json(const struct group *group)
{
    range_list ranks = ranks_of(&group->members);
    return JSON_OBJECT(
        {"processes", json_count((int64_t)group->members.count)},
        {"ranks", JSON_ARRAY(range, ranks,
                             json_pack("[II]", (json_int_t)range->first, (json_int_t)range->last))},
        {"profile", json_incref(group->profile)});
}

json_t *make_baseline(const struct job *job)
{
    json_t *groups = json_array();
    each(group, job->groups)
        if (group->profile && json_array_size(groups) < MOST_GROUPS)
            json_array_append_new(groups, group_json(group));
    return JSON_OBJECT({FORMAT_KEY, json_integer(FORMAT)},
                       {"complete", json_boolean(job->complete)},
                       {"processes", json_count((int64_t)job->members.count)},
                       {"most", json_incref(job->most)}, {"groups", groups});
}

const char *accept_baseline(json_t *baseline)
{
    const json_t *first = json_array_get(json_object_get(baseline, "groups"), 0);
    int64_t version = number_of(baseline, FORMAT_KEY);
    if (version > FORMAT)
        return "it is a baseline from a later ctxtrace: upgrade ctxtrace";
    if (version < 1 ||
        !json_is_object(json_object_get(json_object_get(first, "profile"), "totals")))
        return "it is not a baseline; make one with ctxtrace export --format baseline";
    if (version < FORMAT)
        migrate_baseline(baseline);
    return NULL;
}

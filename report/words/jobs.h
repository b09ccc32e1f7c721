// A job's members, groups and phases, in words.
#pragma once

#include "analysis/job_summary.h"

extern const char *const phase_labels[PHASE_COUNT];

// "ranks 0-510, 600"; NULL for none.
const char *ranges_text(range_list ranges, const char *noun);

// "ranks 0-510, 600", "rank 3" or "pids 41, 42"
const char *members_text(const member_list *members);
const char *member_text(const struct member *member);

// "9 internal launches, 1 context, 10 modules"
const char *profile_summary(const json_t *profile);

// Processes that were killed, are stuck or failed, grouped by how.
struct trouble {
    const char *text;
    member_list members;
};
typedef LIST(struct trouble) trouble_list;
trouble_list list_troubles(const struct job *job);

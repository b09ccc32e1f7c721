// Figures over all of a job's processes.
#pragma once

#include "analysis/job.h"

// "ranks 0-510, 600", "rank 3" or "pids 41, 42"
const char *members_text(const member_list *members);

// "ranks 4-7", or NULL if none are missing or the job's size is not known.
const char *missing_ranks(const struct job *job);

struct phase_spread {
    int64_t minimum, median, maximum; // UNKNOWN if no process has the phase
    const struct member *slowest;
};
struct phase_spread spread_of(const struct job *job, enum phase phase);

// One physical GPU.
struct gpu_use {
    const char *host, *uuid, *gpu;
    int64_t contexts, memory;
    member_list members;
};
typedef LIST(struct gpu_use) gpu_use_list;
gpu_use_list list_gpus(const struct job *job);

// Processes that were killed, are stuck or failed, grouped by how.
struct trouble {
    const char *text;
    member_list members;
};
typedef LIST(struct trouble) trouble_list;
trouble_list list_troubles(const struct job *job);

size_t host_count(const struct job *job);
size_t rank_count(const struct job *job);

// What `export --format baseline` writes.
json_t *make_baseline(const struct job *job);

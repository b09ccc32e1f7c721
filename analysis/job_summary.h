// Figures over all of a job's processes.
#pragma once

#include "analysis/job.h"

// The members' ranks, and the pids of those that have none.
range_list ranks_of(const member_list *members);
range_list unranked_pids(const member_list *members);

struct phase_spread {
    int64_t minimum, median, maximum; // UNKNOWN if no process has the phase
    const struct member *slowest;
};
struct phase_spread spread_of(const struct job *job, enum phase phase);

// One physical GPU.
struct gpu_use {
    const char *host, *uuid, *gpu;
    int64_t contexts;
    struct figure memory; // the most that the job held there at once
    step_list changes;    // each has the bytes that came or went
    member_list members;
};
typedef LIST(struct gpu_use) gpu_use_list;
gpu_use_list list_gpus(const struct job *job);

// Those that are known to have held GPU memory, the fattest first.
member_list members_by_memory(const struct job *job);

size_t host_count(const struct job *job);
size_t rank_count(const struct job *job);

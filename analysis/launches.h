// Launch counts: in all, for each context and for each kernel.
#pragma once

#include "analysis/model.h"

void total_launches(struct process *process);

// "9", "at least 9" or "unknown".
const char *internal_count_text(const struct process *process);

// The count if it is exact, else UNKNOWN.
int64_t exact_internal_count(const struct process *process);

// How many recorded calls allocated, loaded or ran something on the context's GPU while it lived.
int64_t uses_of(const struct process *process, const struct context *context);

const char *kernel_name(const struct kernel *kernel);

// "<<<(1,1,1),(32,1,1)>>>", or "" if unknown.
const char *geometry_text(const int64_t grid[3], const int64_t block[3]);

// Launches of one kernel in the window that have the same geometry and result.
struct launch_group {
    const struct call *first;
    int64_t count, finished, unfinished, gpu_ns;
};
typedef LIST(struct launch_group) launch_group_list;
launch_group_list group_launches(const struct kernel *kernel);
int64_t threads_of(const struct call *launch);
const char *outcome_text(const struct launch_group *group);

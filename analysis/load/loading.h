// What is known while one trace is being read.
#pragma once

#include "analysis/model.h"

// Sees each routine call and internal launch that is not kept. Both are gone when it returns, and
// the process is only partly read.
struct folded_visitor {
    void (*call)(const struct process *process, const struct call *call, void *data);
    void (*launch)(const struct process *process, const struct internal_launch *launch, void *data);
    void *data;
};

struct loading {
    struct process *process;
    struct folded_visitor visitor;
    int64_t until, time; // `time` is that of the current record
    int64_t ready_us;
    bool past_until;
    uint64_t pid_space;
    int64_t start_ticks, highest_call;
    struct map texts, requests, frames, stacks, kernels, zero_fills, waits;
    struct map by_correlation; // of the calls that are kept
    struct map pointed_at;     // calls that a module or a holder names, which are kept too
    struct map holders;
    struct map early_gpu_times, thread_times;
    struct recent_calls *recent;
    struct gap_queue *gaps;
};

static inline struct reason kept_reason(struct loading *loading, struct reason reason)
{
    return (struct reason){reason.id, intern(&loading->texts, reason.detail)};
}

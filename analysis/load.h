// Turns records into the model. Each load_*.c file takes the records of one subject.
#pragma once

#include "analysis/model.h"
#include "trace/format.h"

struct activity {
    enum record_kind kind;
    int64_t time, ns, correlation, grid_id, bytes;
    bool with_host;
    const char *operation;
};

struct loading {
    struct process *process;
    int64_t until, time; // `time` is that of the current record
    bool past_until;
    struct map requests, kernels, refused_kernels, by_correlation, waits;
    LIST(struct activity) deferred; // CUPTI's records can come before the call that they belong to
    uint64_t pid_space;
    int64_t start_ticks, highest_call;
};

// Each says whether the record was of its kind.
bool load_host_record(struct loading *loading, enum record_kind kind, const json_t *record);
bool load_cuda_record(struct loading *loading, enum record_kind kind, const json_t *record);

void finish_cuda_records(struct loading *loading);

struct stack *load_stack(const struct process *process, const json_t *record);

// The library that holds an address, as of the records read so far.
struct library *library_at(const struct process *process, uint64_t address);

// One intercepted call in progress.
#pragma once

#include <cuda.h>

#include "common/internal_kernels.h"
#include "shim/base/base.h"
#include "shim/cuda/call_table.h"
#include "shim/cuda/slot_counts.h"

struct call {
    const struct entry_point *entry;
    void *target;
    const uint64_t *arguments;
    const void *caller;
    CUstream stream;
    const struct function *function;
    CUresult result;
    int device; // -1 where unknown
    bool captured;
    uint64_t id, start, end, write_nanoseconds;
    CUcontext context;
    uint32_t correlation;
    unsigned foreign_ids; // grid ids that it took for something other than a launch
    bool in_window, loaded_module, named_launch, joined_context;
    struct interval *interval;
    struct itemised *itemised;
    int64_t gpu_bytes; // what the driver allocated in it, less what it freed
    bool took_driver_memory, has_stacks;

    struct buffer zero_fills;   // of the modules that it loaded, as describe_module lists them
    struct operation operation; // of a memset or copy
    int64_t site;               // see sites.h
};

static inline uint64_t call_subject(const struct call *call)
{
    return call->entry->subject < 0 ? 0 : call->arguments[call->entry->subject];
}

uint64_t next_call_id(void);

// Surplus integer arguments are harmless in both calling conventions.
static inline int invoke(void *target, const uint64_t a[MAX_ARGUMENTS])
{
    typedef uint64_t word;
    return ((int (*)(word, word, word, word, word, word, word, word, word, word, word))target)(
        a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}

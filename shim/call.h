// One intercepted call in progress.
#pragma once

#include <cuda.h>

#include "shim/calls.h"
#include "shim/shim.h"
#include "shim/slots.h"

struct call {
    const struct entry_point *entry;
    void *target;
    const uint64_t *arguments;
    const void *caller;
    uint64_t id, start, end;
    CUresult result;
    CUstream stream;
    CUcontext context;
    int device; // -1 where unknown
    uint32_t correlation;
    bool in_window, captured, loaded_module, named_launch, joined_context;
    unsigned foreign_ids; // grid ids that it took for something other than a launch
    const struct function *function;
    struct span *span;
};

static inline uint64_t call_subject(const struct call *call)
{
    return call->entry->subject < 0 ? 0 : call->arguments[call->entry->subject];
}

// Surplus integer arguments are harmless in both calling conventions.
static inline int invoke(void *target, const uint64_t a[MAX_ARGUMENTS])
{
    typedef uint64_t word;
    return ((int (*)(word, word, word, word, word, word, word, word, word, word, word))target)(
        a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}

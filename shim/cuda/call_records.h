// Writes a call's records and its line in the live log.
#pragma once

#include "shim/cuda/call.h"

void record_entry(const struct call *call, bool with_stack);

// `has_stack` says that record_entry wrote one. A failure without one gets one here.
void record_call(struct call *call, bool has_stack);
void record_driver(const struct call *init);

// The runtime function that this thread is in, or NULL if none is known.
const char *runtime_api(void);

// CUPTI is keeping `self.reported_api` up to date.
extern _Atomic bool runtime_calls_are_reported;

static inline bool is_failure(CUresult result)
{
    return result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY;
}

static inline bool call_failed(const struct call *call)
{
    // The runtime unloads its code and releases its context after the driver has shut down.
    bool cleans_up = call->entry->kind == CALL_UNLOAD || call->entry->kind == CALL_RELEASE_PRIMARY;
    return is_failure(call->result) && !(cleans_up && call->result == CUDA_ERROR_DEINITIALIZED);
}

// One that the runtime turns down without passing it on, as CUDA 12's does for its geometry.
struct refused_launch {
    const char *kernel;
    CUlaunchConfig geometry;
};

// A failed runtime call, seen by CUPTI or through the shared runtime. `launch` may be NULL.
void record_runtime_failure(const char *name, int result, const struct refused_launch *launch);

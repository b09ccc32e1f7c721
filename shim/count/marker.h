// A one-thread kernel that reads the driver's grid counter.
#pragma once

#include <cuda.h>

#include "common/records.h"
#include "shim/base/base.h"

struct marker {
    CUcontext context;
    CUfunction function; // NULL if it could not be loaded
    void *page;          // ours to unmap
    volatile uint64_t *word;
    CUdeviceptr word_on_device;
    bool overdue; // the last launch had not run when the wait ended
};

// Call it on a new context only: loading a module waits for running kernels.
void marker_load(struct marker *marker, CUcontext context);

// After its context has gone.
void marker_forget(struct marker *marker);

bool marker_can_run(const struct marker *marker);

// Returns whether it launched. `id` stays 0 if the kernel did not run within `patience`.
bool marker_read(struct marker *marker, uint64_t patience, uint64_t *id);

// No marker is launched from now on, for the reason given.
void markers_stop(struct reason why);

// Names the application's kernels, and counts their launches after the window.
#pragma once

#include "shim/threads.h"

struct function {
    struct function *next;
    const char *name; // NULL if the driver would not say
    uint64_t id;
    uint64_t totals[OUTCOME_COUNT], recorded; // used while counts are being recorded
};

struct tally {
    struct tally *next;
    struct function *function;
    _Atomic uint64_t counts[OUTCOME_COUNT];
};

// This thread's counters for a kernel, or NULL if memory ran out. `handle` may be NULL.
struct tally *kernel_tally(struct thread *thread, CUfunction handle);

// A module was unloaded, so its handles may come back as other kernels.
void kernels_forget_handles(void);

// Writes the totals that changed since the last time.
void record_launch_counts(void);
void kernels_reset_in_child(void);

#pragma once
// A process's life as one activity after another. What the shim timed goes before the samples.

#include "analysis/startup/tree.h"

struct stretch {
    int64_t start, end;
    const struct tree_process *process;
    const struct sample *sample;
    struct activity activity;
    bool is_timed;      // by the shim
    int64_t busy_until; // when the process next waits for another; 0 if it does so now
};

typedef LIST(struct stretch) stretch_list;

stretch_list find_stretches(const struct tree_process *process);

struct activity activity_in_sample(const struct tree_process *process, const struct sample *sample);

// Whether the program itself means to sleep. A library that sleeps is polling for something.
bool is_own_sleep(const struct stretch *stretch);

#pragma once
// When start-up ended.

#include "analysis/startup/stretches.h"

struct readiness {
    enum {
        READY_AS_ASKED,
        READY_AT_LAST_WORK,
        READY_WHEN_SETTLED, // inferred
        READY_AT_EXIT,
        NEVER_READY // the run ended, or the samples do, before that
    } how;
    int64_t time;
    const struct tree_process *process; // the one that got there last
};

// `lives` has the stretches of each of the tree's processes.
struct readiness find_readiness(const struct tree *tree, const stretch_list *lives);

#pragma once
// The critical path: while a process waits, the time goes to the one that is at work meanwhile.

#include "analysis/startup/ready.h"

struct step {
    int64_t start, end;
    const struct stretch *stretch; // NULL where nothing was sampled
    const struct stretch *waiter;  // the one that handed its time on, or NULL
    bool holds_up_ranks;           // its process is a rank, and all the others wait
};

typedef LIST(struct step) critical_path;

// From 0 to ready, with no gap.
critical_path find_path(const struct tree *tree, const stretch_list *lives, struct readiness ready);

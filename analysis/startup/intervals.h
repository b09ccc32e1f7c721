#pragma once
// Adds what a process's trace knows exactly to what the sampler saw of it.

#include "analysis/startup/tree.h"

// Once for each trace. What it keeps outlives the process.
void add_trace_to_tree(struct tree *tree, const struct process *process);

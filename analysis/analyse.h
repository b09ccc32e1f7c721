// From a trace to all that is known of its process.
#pragma once

#include "analysis/load/load.h"

// Returns NULL and sets `problem` if the file is no trace. The process lives in the pool.
struct process *analyse_trace(const char *path, const struct load_options *options,
                              const char **problem);

// Adds the launches, and those that unloaded code would cost, to the process's headers.
void charge_launches_to_headers(struct process *process);

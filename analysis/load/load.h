// Reads one trace into the model, in one pass and in bounded memory.
#pragma once

#include "analysis/load/loading.h"

struct load_options {
    struct resolver *resolver;
    int64_t until; // ignore what came later, unless UNKNOWN
    struct folded_visitor visitor;
    int64_t ready_us;    // by the wall clock, if --ready gave it; or 0
    bool reads_all_code; // even that of large installed libraries, which takes seconds
};

// Returns NULL and sets `problem` if the file is no trace.
struct process *load_trace(const char *path, const struct load_options *options,
                           const char **problem);

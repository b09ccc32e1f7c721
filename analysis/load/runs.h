// Finds the trace files of one run in the folders that a user names.
#pragma once

#include "util/pool.h"

struct run {
    text_list files, samples;
    const char *folder; // holds what was resolved for the run
    bool is_job;
    const char *among_several, *newest; // a folder that held several runs, and the one picked
};

// Returns why no run was found, or NULL. A folder that holds several runs means its newest.
const char *find_run(struct run *run, char *const *paths, size_t count);

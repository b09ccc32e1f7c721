// Goes through a run's processes one at a time, so that memory does not grow with their number.
#pragma once

#include "analysis/model.h"
#include "trace/runs.h"

struct walk {
    struct run run;
    struct load_options loading;
    int64_t rank, pid; // only this one, unless UNKNOWN
    void (*progress)(size_t done, size_t total);
    // Out: a line for each file that is no trace, each process that the preload did not reach, and
    // each process that was left out although it failed or did not finish.
    json_t *skipped, *untraced, *unfinished;
};

// The process is released when `visit` returns. Shells, launchers and others that never tried to
// use CUDA are left out, unless nothing else stands for their rank or for the run. Returns how many
// it visited.
size_t walk_run(struct walk *walk, void (*visit)(struct process *process, void *data), void *data);
void release_walk(struct walk *walk);

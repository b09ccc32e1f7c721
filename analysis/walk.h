// Goes through a run's processes one at a time, so that memory does not grow with their number.
#pragma once

#include "analysis/analyse.h"
#include "analysis/load/runs.h"
#include "analysis/startup/tree.h"
#include "analysis/status.h"

// Something of the run that the walk did not visit.
struct omission {
    struct omission *next;
    enum omission_kind {
        UNREADABLE, // the file at `path` is no trace
        UNTRACED,   // the preload did not reach `path`, or the process entered a sandbox
        UNFINISHED, // a process that did not use CUDA failed, or did not finish
    } kind;
    const char *path;
    struct reason why;
    struct standing process;
};

struct walk {
    struct run run;
    struct load_options loading;
    const struct process *predicted; // if set, the walk has this one alone
    int64_t rank, pid;               // only this one, unless UNKNOWN
    void (*progress)(size_t done, size_t total);
    struct tree *tree;          // if set, the first walk adds each trace to it
    struct omission *omissions; // of the latest walk
};

#define each_omission(name, walk, wanted)                                          \
    for (const struct omission *name = (walk)->omissions; name; name = name->next) \
        if (name->kind == (wanted))

// The process is released when `visit` returns. Shells, launchers and others that never tried to
// use CUDA are left out, unless nothing else stands for their rank or for the run. Returns how many
// it visited.
size_t walk_run(struct walk *walk, void (*visit)(const struct process *process, void *data),
                void *data);

bool has_omission(const struct walk *walk, enum omission_kind kind);

// Sets `tree`, if the run has samples.
void load_samples(struct walk *walk);

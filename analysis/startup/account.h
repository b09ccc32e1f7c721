#pragma once
// Where the time from exec to ready went.

#include "analysis/startup/imports.h"

// All the time that one process spent on one activity, from one line.
struct cost {
    struct activity activity;           // with the bytes of all
    const struct tree_process *process; // NULL where nothing was sampled
    const char *package;                // that was being imported, or NULL
    int64_t ns, count;
    bool count_is_sampled; // so there may have been more
    bool is_own_code;      // the user's function itself ran, and no library's
};

typedef LIST(struct cost) cost_list;

// Where a process was when it was killed, or still is.
struct last_place {
    const struct tree_process *process;
    const struct sample *sample;
    struct activity activity;
    int64_t ns;
};

// Each list has the largest first.
struct account {
    const struct tree *tree;
    const stretch_list *lives; // of each of the tree's processes
    struct readiness ready;
    critical_path path;
    cost_list costs;       // they add up to the time to ready
    cost_list after_ready; // compilation and module loads, in any process
    package_list packages;
    struct {
        int64_t rank, ns; // the rank is UNKNOWN if none held the others up
        cost_list costs;
    } straggler;
    LIST(struct last_place) last_places;
};

// Once the tree has had the traces. NULL for NULL.
const struct account *make_account(const struct tree *tree);

// With the site and the owner of the one that waits for it, where it has none of its own.
struct activity activity_in_step(const struct step *step);

int64_t time_doing(const cost_list *costs, enum activity_kind kind);

// Chooses a run's folder, so that its processes agree on it without talking and reruns never mix.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "common/launcher.h"

struct run_folder {
    char path[PATH_MAX];
    char error[PATH_MAX + 256];
};

// Creates OUTPUT/RUN, where a relative OUTPUT starts at `base`. `root` is the first process of this
// run on this host or, in a job, of this rank.
bool run_folder_create(struct run_folder *folder, const char *output, const char *base,
                       const struct placement *placement, pid_t root);

// The oldest ancestor that belongs to the same run because it, too, has the shim preloaded.
pid_t find_run_root(void);

const char *short_host_name(void);

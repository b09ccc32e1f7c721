// Which rank of which job this process is, by the launcher's environment variables.
#pragma once

#include <stdbool.h>

struct placement {
    const char *launcher;        // NULL outside a job
    long rank, local_rank, size; // -1 where unknown
    char job[128];               // empty if the launcher gives no job id
};

void placement_read(struct placement *placement);
bool is_launcher_variable(const char *name);

// An interactive `srun --pty bash` is a job of one, and its commands are ordinary runs.
static inline bool is_one_of_many(const struct placement *placement)
{
    return placement->launcher && placement->size != 1;
}

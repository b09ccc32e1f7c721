#include "common/launcher.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/text.h"

struct launcher {
    const char *name, *only_if, *rank, *local_rank, *size, *job, *step;
};

// Inner launchers come first, because their workers inherit the outer launcher's variables.
static const struct launcher launchers[] = {
    {"torchrun", "TORCHELASTIC_RUN_ID", "RANK", "LOCAL_RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID",
     "TORCHELASTIC_RESTART_COUNT"},
    {"Open MPI", NULL, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE",
     "PMIX_NAMESPACE", NULL},
    {"MVAPICH2", NULL, "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_SIZE",
     NULL, NULL},
    {"Hydra", "MPI_LOCALRANKID", "PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE", "I_MPI_HYDRA_UUID",
     NULL},
    {"Hydra", "MPI_LOCALRANKID", "PMI_ID", "MPI_LOCALRANKID", "PMI_SIZE", "I_MPI_HYDRA_UUID", NULL},
    {"Flux", NULL, "FLUX_TASK_RANK", "FLUX_TASK_LOCAL_ID", "FLUX_JOB_SIZE", "FLUX_JOB_ID", NULL},
    {"PALS", NULL, "PALS_RANKID", "PALS_LOCAL_RANKID", "PMI_SIZE", "PALS_APID", NULL},
    {"jsrun", NULL, "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_SIZE",
     "LSB_JOBID", NULL},
    {"srun", "SLURM_STEP_ID", "SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS",
     "SLURM_JOB_ID", "SLURM_STEP_ID"},
    {"PMIx", NULL, "PMIX_RANK", NULL, "PMI_SIZE", "PMIX_NAMESPACE", NULL},
    {"PMI", NULL, "PMI_RANK", NULL, "PMI_SIZE", "PMI_JOBID", NULL},
    {"RANK", NULL, "RANK", "LOCAL_RANK", "WORLD_SIZE", NULL, NULL},
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}

static long number(const char *name)
{
    const char *text = variable(name);
    char *end = NULL;
    long value = text ? strtol(text, &end, 10) : -1;
    return value < 0 || *end ? -1 : value;
}

static bool matches(const struct launcher *row)
{
    // On a Cray, srun sets PALS's variables too, and has the job's size.
    bool under_srun = variable("SLURM_STEP_ID") && number("SLURM_STEP_NUM_TASKS") > 1 &&
                      number("SLURM_PROCID") == number("PALS_RANKID") &&
                      number("SLURM_LOCALID") == number("PALS_LOCAL_RANKID");
    if (same_text(row->name, "PALS") && under_srun)
        return false;
    return (!row->only_if || variable(row->only_if)) && number(row->rank) >= 0;
}

static void take_ranks(struct placement *placement, const struct launcher *row)
{
    placement->launcher = row->name;
    placement->rank = number(row->rank);
    placement->local_rank = number(row->local_rank);
    placement->size = number(row->size);
}

void placement_read(struct placement *placement)
{
    const struct launcher *row = launchers, *bare = &launchers[COUNT_OF(launchers) - 1];
    *placement = (struct placement){.rank = -1, .local_rank = -1, .size = -1};
    while (row <= bare && !matches(row))
        row++;
    if (row > bare)
        return;
    take_ranks(placement, row);
    const char *job = variable(row->job), *step = variable(row->step);
    if (job)
        snprintf(placement->job, sizeof placement->job, "%s%s%s", job, step ? "." : "", step ?: "");
    // DeepSpeed and its like leave no name, but split each rank of the outer job into several.
    if (matches(bare) && number(bare->local_rank) >= 0 && number(bare->size) > placement->size)
        take_ranks(placement, bare);
}

bool is_launcher_variable(const char *name)
{
    for (const struct launcher *row = launchers; row < launchers + COUNT_OF(launchers); row++)
        if (same_text(name, row->rank) || same_text(name, row->local_rank) ||
            same_text(name, row->size) || same_text(name, row->job) || same_text(name, row->step))
            return true;
    return false;
}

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
    {"PALS", NULL, "PALS_RANKID", "PALS_LOCAL_RANKID", NULL, "PALS_APID", NULL},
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

void placement_read(struct placement *placement)
{
    *placement = (struct placement){.rank = -1, .local_rank = -1, .size = -1};
    for (const struct launcher *row = launchers; row < launchers + COUNT_OF(launchers); row++) {
        if ((row->only_if && !variable(row->only_if)) || number(row->rank) < 0)
            continue;
        *placement = (struct placement){row->name, number(row->rank), number(row->local_rank),
                                        number(row->size), ""};
        const char *job = variable(row->job), *step = variable(row->step);
        if (job)
            snprintf(placement->job, sizeof placement->job, "%s%s%s", job, step ? "." : "",
                     step ? step : "");
        return;
    }
}

bool is_launcher_variable(const char *name)
{
    for (const struct launcher *row = launchers; row < launchers + COUNT_OF(launchers); row++)
        if (same_text(name, row->rank) || same_text(name, row->local_rank) ||
            same_text(name, row->size) || same_text(name, row->job) || same_text(name, row->step))
            return true;
    return false;
}

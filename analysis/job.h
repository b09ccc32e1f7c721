// A whole run in little memory: a few figures for each process, and one profile for each group of
// processes that behaved alike.
#pragma once

#include "analysis/memory.h"
#include "analysis/walk.h"

enum phase {
    PHASE_BEFORE_CUDA,
    PHASE_CONSTRUCTORS,
    PHASE_INIT,
    PHASE_CONTEXTS,
    PHASE_MODULES,
    PHASE_WRITING,
    PHASE_COUNT
};

struct held_context {
    const char *uuid, *gpu;
    int64_t memory, uses, call;
    bool counts_as_held; // or it was destroyed, and the process went on
    // The process's memory on that GPU, by the wall clock. Only its first context there has them.
    struct memory_step *steps;
    size_t step_count;
};

struct member {
    const char *path, *host;
    int64_t pid, rank, phases[PHASE_COUNT], longest_pause;
    struct figure gpu_at_ready, gpu_peak; // without the reason's detail
    struct standing standing;
    struct group *group;
    size_t context_count;
    struct held_context *contexts;
};

typedef LIST(struct member) member_list;

struct group {
    json_t *profile; // NULL for the group that takes in what no longer fits
    const struct member *lowest;
    member_list members;
};

struct job {
    struct walk *walk;
    member_list members;       // by rank
    LIST(struct group) groups; // the largest first
    int64_t size;              // as the launcher gave it, or UNKNOWN
    bool complete;
    json_t *most; // the highest of each total in any process
};

struct range {
    int64_t first, last;
};
typedef LIST(struct range) range_list;

// `visit`, which may be NULL, sees each process before it is released, and can add to its profile.
typedef void member_visitor(const struct process *process, struct member *member, json_t *profile,
                            void *data);
struct job gather_job(struct walk *walk, member_visitor *visit, void *data);
void release_job(struct job *job);

// Reads one member again, into the current pool. NULL if its file has gone.
struct process *reload_member(const struct job *job, const struct member *member);

// Empty if the job's size is not known, or only some of it was asked for.
range_list missing_ranks(const struct job *job);

void sort_by_rank(member_list *members);

// A whole run in little memory: a few figures for each process, and one profile for each group of
// processes that behaved alike.
#pragma once

#include "analysis/findings.h"
#include "analysis/walk.h"

#define PHASES(X)                   \
    X(BEFORE_CUDA, "before CUDA")   \
    X(CONSTRUCTORS, "constructors") \
    X(INIT, "cuInit")               \
    X(CONTEXTS, "contexts")         \
    X(MODULES, "modules and JIT")   \
    X(WRITING, "writing the trace")

enum phase {
#define X(name, label) PHASE_##name,
    PHASES(X)
#undef X
        PHASE_COUNT
};

extern const char *const phase_labels[PHASE_COUNT];

struct held_context {
    const char *uuid, *gpu;
    int64_t memory, uses, call;
    bool counts_as_held; // or it was destroyed, and its memory went to a later one
};

struct member {
    const char *path, *host, *program;
    const char *trouble; // how it was killed, is stuck or failed; or NULL
    int64_t pid, rank, phases[PHASE_COUNT];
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

struct job_finding {
    json_t *finding; // the first member's
    member_list members;
};

struct job {
    struct walk *walk;
    member_list members;       // by rank
    LIST(struct group) groups; // the largest first
    LIST(struct job_finding) findings;
    int64_t size; // as the launcher gave it, or UNKNOWN
    bool complete;
    json_t *most;         // the highest of each total in any process
    json_t *job_findings; // each finding that takes several ranks to see
    struct gathering *gathering;
};

// `visit`, which may be NULL, sees each process with its findings before the process is released.
typedef void job_visitor(struct process *process, const struct findings *findings, void *data);
struct job gather_job(struct walk *walk, job_visitor *visit, void *data);
void release_job(struct job *job);

// Loads one member again, into the current pool. NULL if its file has gone.
struct process *reload_member(const struct job *job, const struct member *member);

// For the rules that take several ranks. It takes over `stack`, which may be NULL.
void add_job_finding(struct job *job, const char *id, const struct member *member,
                     const char *message, const char *fix, json_t *stack);
void find_stray_context(struct job *job);
void find_slow_rank(struct job *job);

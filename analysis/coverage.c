#include "analysis/coverage.h"

enum {
    NEEDS_A_CONTEXT = EVIDENCE(MODULES) | EVIDENCE(GPU_TIMES) | EVIDENCE(FAILED_CALLS),
    NEEDS_THE_DRIVER =
        EVIDENCE(LAUNCHES) | EVIDENCE(EACH_CALL) | EVIDENCE(JIT) | EVIDENCE(INTERNAL_LAUNCHES),
};

// Nothing can be missed of what cannot have happened.
static unsigned possible_kinds(const struct process *process)
{
    unsigned kinds = ~0U;
    if (process->coverage[EVIDENCE_DRIVER_USE].why.id)
        return kinds;
    if (!process->contexts.count)
        kinds &= ~NEEDS_A_CONTEXT;
    if (!process->init || process->init->result)
        kinds &= ~NEEDS_THE_DRIVER;
    return kinds;
}

struct reason why_uncovered(const struct process *process, unsigned kinds)
{
    const struct library *bypassing = bypassing_library(process);
    if (process->damaged_lines)
        return BECAUSE(DAMAGED);
    if (bypassing && kinds & ~EVIDENCE_OF_HOST)
        return BECAUSE(DEEPBIND, library_name(bypassing));
    kinds &= possible_kinds(process);
    for (enum evidence kind = 0; kind < evidence_count; kind++)
        if (kinds >> kind & 1 && process->coverage[kind].why.id)
            return process->coverage[kind].why;
    if (process->complete)
        return BECAUSE(NONE);
    if (process->state == PROCESS_SANDBOXED)
        return BECAUSE(SANDBOX);
    return process->state == PROCESS_KILLED ? BECAUSE(KILLED) : BECAUSE(STILL_RUNNING);
}

int64_t covered_until(const struct process *process, enum evidence kind)
{
    const struct coverage *coverage = &process->coverage[kind];
    return coverage->why.id && possible_kinds(process) >> kind & 1 ? coverage->until : INT64_MAX;
}

bool is_cut_off(struct reason why)
{
    return why.id == REASON_KILLED || why.id == REASON_STILL_RUNNING;
}

struct figure figure_of(int64_t value, struct reason doubt)
{
    if (!doubt.id)
        return (struct figure){value, EXACT};
    return value > 0 ? (struct figure){value, AT_LEAST, doubt}
                     : (struct figure){UNKNOWN, NOT_KNOWN, doubt};
}

struct figure covered_figure(const struct process *process, unsigned kinds, int64_t value)
{
    return figure_of(value, why_uncovered(process, kinds));
}

int64_t exact_value(struct figure figure)
{
    return figure.certainty == EXACT ? figure.value : UNKNOWN;
}

// One rank spent far longer in a phase of start-up than the others, and so holds them all up.
#include "analysis/job_summary.h"
#include "findings/finding.h"

// Ranks that share a GPU queue for the driver, so smaller spreads are normal.
enum { FACTOR = 3, FEWEST_RANKS = 3 };

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t time_in(const struct member *member, enum phase phase)
{
    return phase == BETWEEN_CALLS ? member->longest_pause : member->phases[phase];
}

static void find_in_phase(const struct job *job, enum phase phase, finding_list *findings)
{
    LIST(int64_t) times = {0};
    each(member, job->members)
        if (member->rank != UNKNOWN && time_in(member, phase) != UNKNOWN)
            *APPEND(times, NEW(int64_t)) = time_in(member, phase);
    if (!times.count)
        return;
    SORT(times, ascending);
    int64_t median = *times.items[(times.count - 1) / 2];
    // Before CUDA there is no driver to queue for.
    int64_t usual = phase == PHASE_BEFORE_CUDA ? median + median / 2 : FACTOR * median;
    each(member, job->members) {
        int64_t time = time_in(member, phase);
        if (member->rank != UNKNOWN && time > usual && time - median > SLOW_RANK_NS)
            FOUND(findings, slow_rank, NULL, member, phase, time, median);
    }
}

void find_slow_rank(const struct job *job, finding_list *findings)
{
    static const enum phase phases[] = {PHASE_CONSTRUCTORS, PHASE_BEFORE_CUDA, PHASE_INIT,
                                        PHASE_CONTEXTS,     PHASE_MODULES,     BETWEEN_CALLS};
    for (size_t i = 0; rank_count(job) >= FEWEST_RANKS && i < COUNT_OF(phases); i++)
        find_in_phase(job, phases[i], findings);
}

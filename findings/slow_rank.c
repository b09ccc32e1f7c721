// One rank spent far longer in a phase of start-up than the others, and so holds them all up.
#include "analysis/job_summary.h"
#include "findings/finding.h"

// Ranks that share a GPU queue for the driver, so smaller spreads are normal.
enum { FACTOR = 3, FEWEST_RANKS = 3 };
#define LEAST_DELAY_NS 1000000000

void find_slow_rank(const struct job *job, finding_list *findings)
{
    if (rank_count(job) < FEWEST_RANKS)
        return;
    for (enum phase phase = PHASE_CONSTRUCTORS; phase <= PHASE_MODULES; phase++) {
        int64_t median = spread_of(job, phase).median;
        each(member, job->members) {
            int64_t time = member->phases[phase];
            if (member->rank != UNKNOWN && time > FACTOR * median && time - median > LEAST_DELAY_NS)
                FOUND(findings, slow_rank, NULL, member, phase, median);
        }
    }
}

// One rank spent far longer in a phase of start-up than the others, and so holds them all up.
#include "analysis/job_summary.h"
#include "util/units.h"

// Ranks that share a GPU queue for the driver, so smaller spreads are normal.
enum { FACTOR = 3, FEWEST_RANKS = 3 };
#define LEAST_DELAY_NS 1000000000

void find_slow_rank(struct job *job)
{
    static const char *const fixes[] = {
        [PHASE_CONSTRUCTORS] = "Compare its libraries' constructor times: --rank N --libraries.",
        [PHASE_INIT] =
            "Check persistence mode and other processes on its host, and see --rank N --ledger.",
        [PHASE_CONTEXTS] = "Check other processes on its GPU, and see --rank N --ledger.",
        [PHASE_MODULES] = "Check its host's JIT cache and file system, and see --rank N --modules.",
    };
    if (rank_count(job) < FEWEST_RANKS)
        return;
    for (enum phase phase = PHASE_CONSTRUCTORS; phase <= PHASE_MODULES; phase++) {
        int64_t median = spread_of(job, phase).median;
        each(member, job->members) {
            int64_t time = member->phases[phase];
            if (member->rank != UNKNOWN && time > FACTOR * median && time - median > LEAST_DELAY_NS)
                add_job_finding(job, "slow-rank", member,
                                format("Rank %ld on %s spent %s in %s; the median is %s.",
                                       member->rank, member->host, duration_text(time),
                                       phase_labels[phase], duration_text(median)),
                                fixes[phase], NULL);
        }
    }
}

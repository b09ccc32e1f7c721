// One rank holds far more GPU memory than the others, and so is the first to run out.
#include "analysis/job_summary.h"
#include "findings/finding.h"

enum { MUCH_MORE = 512 << 20 };

void find_fat_rank(const struct job *job, finding_list *findings)
{
    member_list all = members_by_memory(job), ranks = {0};
    each(member, all)
        if (member->rank != UNKNOWN)
            APPEND(ranks, member);
    // Against a lower bound, any rank could seem fat.
    if (!ranks.count || ranks.items[ranks.count / 2]->gpu_peak.certainty != EXACT)
        return;
    int64_t median = ranks.items[ranks.count / 2]->gpu_peak.value;
    each(member, ranks)
        if (member->gpu_peak.value - median >= MUCH_MORE &&
            member->gpu_peak.value - median >= median / 4)
            FOUND(findings, fat_rank, NULL, member, median);
}

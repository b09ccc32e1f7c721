#include "findings/detectors.h"

finding_list find_findings(const struct process *process)
{
    finding_list findings = {0};
#define X(name, ...)                                                \
    if (!process->is_predicted || can_be_predicted(FINDING_##name)) \
        find_##name(process, &findings);
    PROCESS_FINDINGS(X)
#undef X
    return findings;
}

finding_list find_job_findings(const struct job *job)
{
    finding_list findings = {0};
#define X(name, ...) find_##name(job, &findings);
    JOB_FINDINGS(X)
#undef X
    return findings;
}

finding_list find_startup_findings(const struct account *account)
{
    finding_list findings = {0};
    if (!account)
        return findings;
#define X(name, ...) find_##name(account, &findings);
    STARTUP_FINDINGS(X)
#undef X
    return findings;
}

// A job with its findings, which are put into words while each process is at hand.
#pragma once

#include "findings/finding.h"

// One kind of finding, and who has it.
struct shared_finding {
    json_t *first; // in the shape of findings_json
    member_list members;
};

struct job_report {
    struct job job;
    struct shared_finding findings[FINDING_KIND_COUNT];
    json_t *job_findings; // each that takes several ranks to see
};

// `visit`, which may be NULL, sees each process with its findings before it is released.
typedef void findings_visitor(const struct process *process, const finding_list *findings,
                              void *data);
struct job_report *gather_job_report(struct walk *walk, findings_visitor *visit, void *data);
void release_job_report(struct job_report *report);

// The report on a job.
#pragma once

#include "report/document.h"
#include "report/job_report.h"

void add_job(json_t *document, const struct job_report *report);

// What --memory says of a job as a whole.
void add_memory_by_rank(json_t *document, const struct job *job);

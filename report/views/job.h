// The report on a job.
#pragma once

#include "report/document.h"
#include "report/job_report.h"

void add_job(json_t *document, const struct job_report *report);

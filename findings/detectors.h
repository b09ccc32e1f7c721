// Runs every detector. Errors come first.
#pragma once

#include "findings/finding.h"

finding_list find_findings(const struct process *process);

// Those that take several ranks to see.
finding_list find_job_findings(const struct job *job);
finding_list find_startup_findings(const struct account *account); // takes NULL

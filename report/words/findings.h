// Each finding's message and fix.
#pragma once

#include "report/words/finding_words.h"

// For a finding about a job, `process` is the member's own, or NULL to leave its details out.
struct finding_words word_finding(const struct process *process, const struct finding *finding);

const char *severity_text(enum severity severity);

// Says in the trace where evidence stops, so that no report takes its absence for a zero.
#pragma once

#include "common/records.h"

// For each kind, only the first call counts.
void end_coverage(unsigned kinds, struct reason why);

// Whether one more of an event that could repeat without end may be recorded. If not, coverage of
// `kinds` ends.
bool within_budget(_Atomic unsigned *used, unsigned budget, unsigned kinds);

void record_source(enum source_name name, bool working, struct reason why);
